"""The connection to Redis."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from mien.core.errors import MienError, SettingsError, UnavailableError
from mien.serving.status import as_text, rebuilt
from mien.v1.bus_pb2 import Failure

log = logging.getLogger(__name__)

BLOCK_MS = 500  # well under the socket's timeout


def key(*parts: object) -> str:
    return ":".join(map(str, ("mien", *parts)))


class Bus:
    def __init__(self, url: str) -> None:
        try:
            self._redis = redis.Redis.from_url(
                url,
                protocol=2,
                socket_timeout=4,
                socket_connect_timeout=2,
                retry=Retry(NoBackoff(), 0),  # a command that is repeated may lose what it read
                max_connections=100_000,  # a thread needs one, and threads are limited elsewhere
            )
        except ValueError:  # its message may show the password
            raise SettingsError("Redis's address must be redis://:PASSWORD@HOST:PORT") from None

    @contextmanager
    def use(self) -> Iterator[Any]:
        """The client, untyped: its annotations do not tell its blocking form from its async one."""
        try:
            yield self._redis
        except redis.AuthenticationError:
            raise SettingsError("Redis's password is missing or wrong in MIEN_REDIS") from None
        except redis.RedisError as error:
            raise UnavailableError(f"Redis: {error}") from None

    def check(self) -> None:
        """Refuse a Redis that would write faces to its disk."""
        with self.use() as client:
            try:
                settings = client.config_get("save", "appendonly")
            except redis.ResponseError:
                log.warning("Redis does not say whether it saves to disk; make sure it does not")
                return
        if settings["save"] or settings["appendonly"] != "no":
            raise SettingsError(
                'this Redis would write faces to its disk; run it with --save "" --appendonly no'
            )

    def close(self) -> None:
        self._redis.close()


def encode_failure(error: MienError) -> bytes:
    return Failure(kind=type(error).__name__, message=as_text(error)).SerializeToString()


def decode_failure(data: bytes) -> MienError:
    failure = Failure.FromString(data)
    return rebuilt(failure.kind, failure.message)
