"""One request being served, whether it came by gRPC or by the bus."""

import logging
import math
import threading
import time
from collections.abc import Callable, Iterator
from concurrent import futures
from contextlib import contextmanager, suppress

from prometheus_client import Counter, Histogram

from mien.core.concurrency import WORKERS
from mien.core.errors import DeadlineError, MienError, ServerError
from mien.serving.status import code_of

log = logging.getLogger(__name__)

SECONDS = (0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.15, 0.25, 0.5, 1, 2.5, 10, 60)
CALLS = Counter("mien_calls", "Calls that have ended.", ["method", "code"])
CALL_SECONDS = Histogram(
    "mien_call_seconds",
    "The time taken by calls that are not streams.",
    ["method"],
    buckets=SECONDS,
)

_turns = threading.Semaphore(2 * WORKERS)


class Call:
    def __init__(self, seconds: float | None) -> None:
        self._deadline = time.monotonic() + (math.inf if seconds is None else seconds)
        self._ended = futures.Future[None]()

    @property
    def remaining(self) -> float | None:
        """Seconds until the caller's deadline, if there is one."""
        return None if self._deadline == math.inf else max(self._deadline - time.monotonic(), 0)

    @property
    def is_over(self) -> bool:
        return self._ended.done() or self.remaining == 0

    def end(self) -> None:
        with suppress(futures.InvalidStateError):
            self._ended.set_result(None)

    def on_end(self, action: Callable[[], object]) -> None:
        """Act, on another thread, when the call has been answered or its caller has left."""
        self._ended.add_done_callback(lambda _: action())

    def check(self) -> None:
        if self.is_over:
            raise DeadlineError("the caller stopped waiting")

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Wait for a core. That bounds the memory in use, and spares work that nobody awaits."""
        with _turns:
            self.check()
            yield


@contextmanager
def accounted(method: str, call: Call, *, timed: bool) -> Iterator[None]:
    """Count a call by its outcome, and let no error out but one fit for the caller to read."""
    started, code = time.monotonic(), "CANCELLED"
    try:
        yield
        code = "OK"
    except MienError as error:
        if not call.is_over:
            code = code_of(error).name
        raise
    except Exception as error:
        if not call.is_over:
            code = "INTERNAL"
            log.exception("%s failed", method)
        raise ServerError(f"{method} failed; the server's log has the details") from error
    finally:
        if code == "CANCELLED" and call.remaining == 0:
            code = "DEADLINE_EXCEEDED"
        CALLS.labels(method, code).inc()
        if timed:
            CALL_SECONDS.labels(method).observe(time.monotonic() - started)
