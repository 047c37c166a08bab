"""A session's streams, which carry its frames from each stage to the next: all, once, in order.

The streams are also the session's lease. The gateway makes them and keeps them from expiring,
and no stage makes them again. So when the gateway deletes them or dies, or Redis is restarted,
every stage finds out at its next step, and none works on a video that has a hole in it.
"""

import time
from collections.abc import Iterable, Iterator

from redis import ResponseError

from mien.bus.connection import BLOCK_MS, Bus, decode_failure, encode_failure, key
from mien.bus.monitoring import bury, note_lag
from mien.core.backoff import Backoff
from mien.core.errors import MediaError, RequestError, UnavailableError
from mien.serving.methods import parse
from mien.v1.bus_pb2 import Parcel

SIGHTINGS, TRACKS = NAMES = "sightings", "tracks"
WINDOW = 4  # unfinished parcels; more would ride out longer stalls, and let a camera lag more
LEASE_SECONDS = 10
GROUP = "owner"
BROKEN = "the session was cut short, because part of the stack was restarted"


def create(bus: Bus, session: str) -> None:
    with bus.use() as redis, redis.pipeline() as commands:
        for stream in _keys(session):
            commands.xgroup_create(stream, GROUP, 0, mkstream=True).expire(stream, LEASE_SECONDS)
        commands.execute()


def renew(bus: Bus, sessions: Iterable[str]) -> None:
    with bus.use() as redis, redis.pipeline(transaction=False) as commands:
        for stream in (each for session in sessions for each in _keys(session)):
            commands.expire(stream, LEASE_SECONDS)
        commands.execute()


def delete(bus: Bus, session: str) -> None:
    with bus.use() as redis:
        redis.delete(*_keys(session))


def _keys(session: str) -> list[str]:
    return [key("session", session, name) for name in NAMES]


class Link:
    """One end of one stream."""

    def __init__(self, bus: Bus, session: str, name: str) -> None:
        self._bus = bus
        self._name = name
        self._key = key("session", session, name)
        self._count = 0

    def send(self, parcels: Iterable[Parcel]) -> None:
        """Send all, waiting whenever the reader is behind. A source's failure follows them."""
        try:
            for parcel in parcels:
                self._wait_for_room(self._add("parcel", parcel.SerializeToString()))
        except MediaError as error:
            self._add("failure", encode_failure(error))
        else:
            self._add("end", b"")

    def receive(self) -> Iterator[Parcel]:
        """Each parcel until the end, or until the source's failure, which is raised here."""
        while True:
            for entry, fields in self._read():
                if b"end" in fields:
                    return
                if b"failure" in fields:
                    raise decode_failure(fields[b"failure"])
                yield self._open(entry, fields)

    def _add(self, field: str, data: bytes) -> int:
        """Gives the stream's length."""
        self._count += 1
        fields = {field: data, "sent": time.time()}
        with self._bus.use() as redis, redis.pipeline(transaction=False) as commands:
            commands.xadd(self._key, fields, f"{self._count}-0", nomkstream=True).xlen(self._key)
            added, length = commands.execute()
        if not added:
            raise UnavailableError(BROKEN)
        return int(length)

    def _wait_for_room(self, length: int) -> None:
        pauses = Backoff(longest=0.04, first=0.005)
        while length > WINDOW:
            time.sleep(pauses.next())
            with self._bus.use() as redis:
                length = redis.xlen(self._key)

    def _read(self) -> list[tuple[bytes, dict[bytes, bytes]]]:
        """Drop what has been dealt with, which makes room, and wait for more."""
        with self._bus.use() as redis, redis.pipeline(transaction=False) as commands:
            commands.xtrim(self._key, minid=f"{self._count + 1}-0", approximate=False)
            commands.xreadgroup(GROUP, GROUP, {self._key: ">"}, 1, BLOCK_MS, noack=True)
            try:
                _, streams = commands.execute()
            except ResponseError:  # the stream is gone
                raise UnavailableError(BROKEN) from None
        return streams[0][1] if streams else []

    def _open(self, entry: bytes, fields: dict[bytes, bytes]) -> Parcel:
        self._count += 1
        try:
            if entry != b"%d-0" % self._count:
                raise RequestError("it is out of turn")
            note_lag(self._name, fields[b"sent"])
            return parse(Parcel, fields[b"parcel"])
        except (RequestError, KeyError, ValueError) as error:
            bury(self._bus, self._name, entry, error)
            raise UnavailableError("the session was cut short by a damaged message") from None
