#!/bin/sh
# nginx.sh NGINX: serves a small file many times over a socket of its own, with a master and a worker.
set -eu
prefix=$(mktemp -d)
trap 'rm -rf "$prefix"' EXIT
chmod 755 "$prefix"
mkdir "$prefix/logs" "$prefix/html"
cp train.lua "$prefix/html/index.html"
cat >"$prefix/nginx.conf" <<END
daemon off;
events {}
http { gzip on; server { listen unix:$prefix/socket; } }
END
"$1" -p "$prefix" -c nginx.conf &
server=$!
curl -sf --retry 20 --retry-all-errors --retry-delay 1 --unix-socket "$prefix/socket" http://localhost/ >/dev/null
curl -sf --compressed --unix-socket "$prefix/socket" 'http://localhost/?[1-20000]' >/dev/null
kill -QUIT "$server"
wait "$server"
