"""Asking a stateless service through its queue, which any of its replicas may answer."""

import secrets
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TypeVar

from google.protobuf.message import Message

from mien.bus.connection import BLOCK_MS, Bus, decode_failure, key
from mien.core.errors import UnavailableError
from mien.serving.calls import Call

M = TypeVar("M", bound=Message)

PATIENCE_SECONDS = 20  # outlasts a worker's restart
# An entry is deleted by its worker or its asker. If both die, the queue goes when it falls idle.
IDLE_SECONDS = 30


def queue_key(service: str) -> str:
    return key("queue", service)


class Queue:
    def __init__(self, bus: Bus, service: str) -> None:
        self._bus = bus
        self._service = service
        self._key = queue_key(service)

    def __len__(self) -> int:
        """The requests that are waiting or in hand."""
        with self._bus.use() as redis:
            return int(redis.xlen(self._key))

    def ask(self, method: str, requests: Sequence[Message], kind: type[M], call: Call) -> list[M]:
        """An answer for each request, in order. Several workers may be at them at once."""
        if not requests:
            return []
        inbox = key("inbox", secrets.token_hex(8))
        with self._bus.use() as redis, redis.pipeline(transaction=False) as commands:
            envelope = {"method": method, "inbox": inbox, "sent": time.time()}
            for request in requests:
                commands.xadd(self._key, envelope | {"request": request.SerializeToString()})
            *entries, _ = commands.expire(self._key, IDLE_SECONDS).execute()
        answers: dict[bytes, M] = {}
        try:
            for entry, data in self._replies(inbox, call):
                answers[entry] = kind.FromString(data)  # the same again, if it was reclaimed
                if len(answers) == len(entries):
                    break
        except BaseException:
            with suppress(UnavailableError), self._bus.use() as redis:
                redis.xdel(self._key, *entries)
            raise
        return [answers[entry] for entry in entries]

    def _replies(self, inbox: str, call: Call) -> Iterator[tuple[bytes, bytes]]:
        last_heard = time.monotonic()
        while time.monotonic() - last_heard < PATIENCE_SECONDS:
            call.check()
            with self._bus.use() as redis:
                popped = redis.blpop([inbox], BLOCK_MS / 1000)
            if popped:
                last_heard = time.monotonic()
                entry, outcome, data = popped[1].split(b" ", 2)
                if outcome != b"ok":
                    raise decode_failure(data)
                yield entry, data
        raise UnavailableError(f"the {self._service} service does not answer")
