"""Answering a service's queue, as one of its consumer group."""

import time
from collections.abc import Sequence
from typing import Any

from redis import ResponseError

from mien.bus.connection import BLOCK_MS, Bus, encode_failure
from mien.bus.monitoring import BURIED, RECLAIMED, bury, note_lag
from mien.bus.queues import PATIENCE_SECONDS, queue_key
from mien.core.errors import MienError, RequestError, ServerError, UnavailableError
from mien.serving.calls import Call, accounted
from mien.serving.methods import Method

GROUP = "workers"
RECLAIM_MS = 2000  # far longer than a request takes; and to answer one twice does no harm
MAX_DELIVERIES = 3
INBOX_SECONDS = 5

Entry = tuple[bytes, dict[bytes, bytes]]


class Worker:
    """Several threads may `step` one worker."""

    def __init__(self, bus: Bus, service: str, name: str, methods: Sequence[Method]) -> None:
        self._bus = bus
        self._service = service
        self._key = queue_key(service)
        self._name = name
        self._methods = {method.descriptor.name.encode(): method for method in methods}
        self._next_reclaim = 0.0
        for counter in (BURIED, RECLAIMED):
            counter.labels(service)  # so that its first increase shows

    def step(self) -> None:
        """Answer one request, or wait a moment for one."""
        with self._bus.use() as redis:
            try:
                entry = self._reclaim(redis) or self._take(redis)
            except ResponseError:  # the queue is new, has expired, or went with Redis
                return self._create_group(redis)
        return self._answer(entry) if entry else None

    def _create_group(self, redis: Any) -> None:
        try:
            redis.xgroup_create(self._key, GROUP, 0, mkstream=True)  # from 0, for what is waiting
        except ResponseError as error:
            if "BUSYGROUP" not in str(error):  # another worker got there first
                raise

    def _take(self, redis: Any) -> Entry | None:
        streams = redis.xreadgroup(GROUP, self._name, {self._key: ">"}, 1, BLOCK_MS)
        return streams[0][1][0] if streams else None

    def _reclaim(self, redis: Any) -> Entry | None:
        """An entry that another worker took and never finished, unless it keeps killing them."""
        if time.monotonic() < self._next_reclaim:
            return None
        _, entries, *_ = redis.xautoclaim(self._key, GROUP, self._name, RECLAIM_MS, count=1)
        if not entries:
            self._next_reclaim = time.monotonic() + BLOCK_MS / 1000
            return None
        entry: Entry = entries[0]
        RECLAIMED.labels(self._service).inc()
        for pending in redis.xpending_range(self._key, GROUP, entry[0], entry[0], 1):
            if pending["times_delivered"] > MAX_DELIVERIES:
                reason = f"{MAX_DELIVERIES} {self._service} workers died or stalled on one request"
                self._give_up(entry, UnavailableError(reason))
                return None
        return entry

    def _answer(self, entry: Entry) -> None:
        _, fields = entry
        try:
            method, request = self._methods[fields[b"method"]], fields[b"request"]
            note_lag(self._service, fields[b"sent"])
        except (KeyError, ValueError):
            return self._give_up(entry, RequestError("it is not a request"))
        call = Call(PATIENCE_SECONDS)
        try:
            with accounted(method.name, call, timed=True):
                answer = method.run(request, call)
        except MienError as error:
            if type(error) in (RequestError, ServerError):
                return self._give_up(entry, error)
            return self._finish(entry, b"failed", encode_failure(error))
        return self._finish(entry, b"ok", answer)

    def _give_up(self, entry: Entry, error: MienError) -> None:
        bury(self._bus, self._service, entry[0], error)
        self._finish(entry, b"failed", encode_failure(error))

    def _finish(self, entry: Entry, outcome: bytes, data: bytes) -> None:
        number, fields = entry
        with self._bus.use() as redis, redis.pipeline() as commands:
            commands.xack(self._key, GROUP, number).xdel(self._key, number)
            if inbox := fields.get(b"inbox"):
                commands.rpush(inbox, b" ".join((number, outcome, data)))
                commands.expire(inbox, INBOX_SECONDS)
            commands.execute(raise_on_error=False)
