#!/usr/bin/env bash
# Base images for a Docker engine that can pull none, made from Debian's packages. Needs root.
#   stand-ins.sh build FOLDER     with a network: writes FOLDER/root.tar
#   stand-ins.sh run FOLDER ...   with an engine: imports it, and runs a command on those images
set -euo pipefail
folder=$(realpath -m "$2")
root=$folder/root

build() {
  debootstrap --variant=minbase --include=python3-venv,redis-tools,prometheus,wget bookworm "$root"
  printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$root/usr/sbin/policy-rc.d"
  chroot "$root" apt-get install --yes --no-install-recommends redis-server postgresql-15
  python3 -m pip download --quiet --dest "$root/wheels" --python-version 3.11 --only-binary :all: \
    "$(dirname "$0")/../..[stack,train]" torch==2.13.0 hatchling async-timeout  # redis needs it on Debian's Python
  install -d -o nobody "$root/prometheus"
  chroot "$root" install -d -o postgres -m 700 /var/lib/postgresql/data
  # As much of the official image's entry point as docker-compose.yml uses.
  install /dev/stdin "$root/usr/local/bin/start-postgres" <<'END'
#!/bin/sh -e
export PATH=/usr/lib/postgresql/15/bin:$PATH PGDATA=/var/lib/postgresql/data
if [ ! -e $PGDATA/PG_VERSION ]; then
  initdb -E UTF8 -U "$POSTGRES_USER" -A scram-sha-256 --pwfile "$POSTGRES_PASSWORD_FILE"
  echo "host all all all scram-sha-256" >>$PGDATA/pg_hba.conf
  echo "CREATE DATABASE $POSTGRES_USER" | postgres --single postgres
fi
exec postgres -h '*'
END
  tar -C "$root" -cf "$folder/root.tar" .
}

stand_in() {
  local variable=$1 image=mien-stand-in-${1,,}
  shift
  docker image inspect "$image" >/dev/null 2>&1 ||
    docker import "${@/#/--change=}" --change 'ENV PATH=/usr/local/bin:/usr/sbin:/usr/bin' \
      "$folder/root.tar" "$image" >/dev/null
  export "${variable}_IMAGE=$image"
}

if [[ $1 == build ]]; then
  build
else
  stand_in PYTHON 'ENV PIP_NO_INDEX=1 PIP_FIND_LINKS=/wheels'
  stand_in REDIS
  stand_in POSTGRES 'CMD ["start-postgres"]'
  stand_in PROMETHEUS 'USER nobody' \
    'CMD ["prometheus", "--config.file=/etc/prometheus/prometheus.yml", "--storage.tsdb.path=/prometheus"]'
  GRAFANA_IMAGE=none exec "${@:3}"
fi
