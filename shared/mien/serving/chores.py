"""Work that a service repeats in the background."""

import logging
import threading
import time
from collections.abc import Callable, Sequence

from mien.core.backoff import Backoff
from mien.core.errors import MienError

log = logging.getLogger(__name__)


class Chore:
    """Repeats `work` on a thread until it is closed, and outlives any failure of it.

    A lasting failure is logged once, and tried again after pauses that grow to `longest_retry`.
    """

    def __init__(
        self, name: str, work: Callable[[], object], pause: float = 0, longest_retry: float = 1
    ) -> None:
        self._name = name
        self._work = work
        self._pause = pause
        self._longest_retry = longest_retry
        self._woken = threading.Event()
        self._stopping = False
        self._thread = threading.Thread(target=self._repeat, name=name, daemon=True)
        self._thread.start()

    def wake(self) -> None:
        """Cut the present pause short."""
        self._woken.set()

    def stop(self) -> None:
        self._stopping = True
        self.wake()

    def close(self) -> bool:
        """Stop, wait a little for the round in hand, and say whether it ended."""
        self.stop()
        self._thread.join(3)
        return not self._thread.is_alive()

    @staticmethod
    def close_all(chores: Sequence["Chore"]) -> None:
        for chore in chores:
            chore.stop()
        for chore in chores:
            chore.close()

    def _repeat(self) -> None:
        retries, logged = Backoff(self._longest_retry), None
        while not self._stopping:
            started, pause, failure = time.monotonic(), self._pause, None
            try:
                self._work()
            except Exception as error:  # noqa: BLE001 - logged below
                failure = error
            if failure is None or time.monotonic() - started > 2 * self._longest_retry:
                retries.reset()
            if failure is not None:
                pause = retries.next()
                if str(failure) != logged and not self._stopping:
                    trace = None if isinstance(failure, MienError) else failure
                    log.warning("%s: %s", self._name, failure, exc_info=trace)
            logged = None if failure is None else str(failure)
            self._woken.wait(pause)
            self._woken.clear()
