"""The connection to Redis."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from mien.core.errors import MienError, MisconfiguredError, SettingsError, UnavailableError
from mien.serving.status import as_text, rebuilt
from mien.v1.bus_pb2 import Failure

log = logging.getLogger(__name__)

BLOCK_MS = 500  # well under the socket's timeout


def key(*parts: object) -> str:
    return ":".join(map(str, ("mien", *parts)))


class Bus:
    def __init__(self, url: str) -> None:
        self.url = url
        try:
            self._redis = redis.Redis.from_url(
                url,
                protocol=2,
                socket_timeout=4,
                socket_connect_timeout=2,
                retry=Retry(NoBackoff(), 0),  # a command that is repeated may lose what it read
                max_connections=100_000,  # a thread needs one, and threads are limited elsewhere
                redis_connect_func=_greet,
            )
            self._redis.connection_pool.make_connection()  # which refuses a mistyped option
        except (ValueError, TypeError):  # their messages may show the password
            raise SettingsError(
                "Redis's address must be redis://:PASSWORD@HOST:PORT, with the password "
                "percent-encoded"
            ) from None

    @contextmanager
    def use(self) -> Iterator[Any]:
        """The client, untyped: its annotations do not tell its blocking form from its async one."""
        try:
            yield self._redis
        except redis.AuthenticationError:
            raise MisconfiguredError("Redis's password is missing or wrong in MIEN_REDIS") from None
        except _SavesToDiskError:
            raise MisconfiguredError(
                'this Redis would write faces to its disk; run it with --save "" --appendonly no'
            ) from None
        except redis.RedisError as error:
            raise UnavailableError(f"Redis: {error}") from None

    def check(self) -> None:
        with self.use() as client:
            client.ping()


class _SavesToDiskError(redis.RedisError):
    pass


def _greet(connection: Any) -> None:
    """On every connection, since Redis may have been restarted with other settings."""
    connection.on_connect()
    connection.send_command("CONFIG", "GET", "save", "appendonly")
    try:
        answer = connection.read_response()
    except redis.ResponseError:
        return _warn_of_hidden_settings()
    settings = dict(zip(answer[::2], answer[1::2], strict=True))
    if settings.get(b"save") or settings.get(b"appendonly") == b"yes":
        raise _SavesToDiskError
    return None


@cache
def _warn_of_hidden_settings() -> None:
    log.warning("Redis does not say whether it saves to disk; make sure that it does not")


def encode_failure(error: MienError) -> bytes:
    return Failure(kind=type(error).__name__, message=as_text(error)).SerializeToString()


def decode_failure(data: bytes) -> MienError:
    failure = Failure.FromString(data)
    return rebuilt(failure.kind, failure.message)
