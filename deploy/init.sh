#!/bin/sh
# Makes the secrets that are not there yet, and fetches the models.
set -eu

for name in token redis postgres grafana; do
  if [ ! -s "/secrets/$name/value" ]; then
    python -c 'import secrets; print(secrets.token_hex(24), end="")' >"/secrets/$name/value"
  fi
done

redis=$(cat /secrets/redis/value)
printf 'requirepass %s\nsave ""\nappendonly no\n' "$redis" >/secrets/redis/redis.conf
echo "redis://:$redis@redis:6379" >/secrets/redis/url
echo "postgresql://mien:$(cat /secrets/postgres/value)@postgres/mien" >/secrets/postgres/url

exec mien models fetch
