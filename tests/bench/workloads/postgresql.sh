#!/bin/sh
# Trains PostgreSQL in single-user mode. It refuses to run as root, so it gets a user namespace.
set -e
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
make -s -C "$PGOLOOP_BUILD" install DESTDIR="$work"
prefix=$work/usr/local/pgsql
export LD_LIBRARY_PATH="$prefix/lib"
unshare -U --map-user=1 "$prefix/bin/initdb" -N -D "$work/data" >/dev/null
unshare -U --map-user=1 "$prefix/bin/postgres" --single -F -D "$work/data" postgres >/dev/null <<'SQL'
create table t as select i, i % 1000 as k, md5(i::text) as s from generate_series(1, 200000) i
create index on t (s)
select k, count(*), max(s) from t group by k order by 2 desc limit 3
select count(*) from t a join t b on a.i = b.k where a.s like '%a%'
SQL
