"""Whether a replica can work at present, and if not, why."""

import time
from collections.abc import Callable

from google.protobuf.empty_pb2 import Empty

from mien.core.errors import MienError, UnavailableError
from mien.serving.calls import Call

STALE_SECONDS = 5


class Readiness:
    def __init__(self, check: Callable[[], object]) -> None:
        """`check` raises if the replica cannot work, and has just passed."""
        self._check = check
        self._failure: str | None = None
        self._checked = time.monotonic()

    @property
    def problem(self) -> str | None:
        if time.monotonic() - self._checked > STALE_SECONDS:  # the check itself is stuck
            return "its database does not answer"
        return self._failure

    def recheck(self) -> None:
        try:
            self._check()
            self._failure = None
        except MienError as error:
            self._failure = str(error)
            raise
        finally:
            self._checked = time.monotonic()

    def ping(self, request: Empty, call: Call) -> Empty:
        if problem := self.problem:
            raise UnavailableError(problem)
        return Empty()
