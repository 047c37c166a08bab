"""A claim on something that only one replica may work on. It lapses unless it is renewed."""

from contextlib import suppress

from redis.exceptions import LockError

from mien.bus.connection import Bus, key
from mien.core.errors import UnavailableError

LEASE_SECONDS = 3.5


class Lease:
    def __init__(self, bus: Bus, *name: object) -> None:
        self._bus = bus
        with bus.use() as redis:
            self._lock = redis.lock(key("lease", *name), LEASE_SECONDS, thread_local=False)

    def take(self) -> bool:
        with self._bus.use():
            return bool(self._lock.acquire(blocking=False))

    def renew(self) -> bool:
        """Whether it is still held. One that lapsed is taken again, if nobody else has it."""
        with self._bus.use(), suppress(LockError):
            return bool(self._lock.reacquire())
        return self.take()

    def release(self) -> None:
        with suppress(UnavailableError), self._bus.use(), suppress(LockError):
            self._lock.release()
