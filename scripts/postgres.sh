#!/usr/bin/env bash
# A throwaway PostgreSQL on loopback, from Debian's package, for tests and benchmarks.
#   scripts/postgres.sh start FOLDER PORT    prints its URL
#   scripts/postgres.sh restart|stop FOLDER  as abruptly as a crash
set -euo pipefail
folder=$2
bin=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)
as=()
if [ "$(id -u)" = 0 ]; then as=(runuser -u postgres --); fi  # PostgreSQL refuses to run as root
cd /

if [ "$1" = start ]; then
    mkdir -p "$folder"
    if [ "$(id -u)" = 0 ]; then chown postgres "$folder"; fi
    "${as[@]}" "$bin/initdb" -D "$folder/data" -U postgres -A trust -E UTF8 --no-locale >/dev/null
    "${as[@]}" "$bin/pg_ctl" start -s -D "$folder/data" -l "$folder/log" -o "-h 127.0.0.1 -p $3 -k $folder"
    echo "postgresql://postgres@127.0.0.1:$3/postgres"
else
    "${as[@]}" "$bin/pg_ctl" "$1" -s -D "$folder/data" -l "$folder/log" -m immediate
fi
