#!/bin/sh
# postgresql-query.sh SERVER SQL_FILE
# The server finds its other files by its own path, so a copy of it joins the one installation here.
set -e
copy=$PWD/pgsql/bin/postgres-$(stat -Lc %i-%Y "$1")
[ -e "$copy" ] || cp "$1" "$copy"
exec unshare -U --map-user=1 "$copy" --single -F -D pgsql/data postgres <"$2" 2>/dev/null
