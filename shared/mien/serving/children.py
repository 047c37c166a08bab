"""Child processes that are started again when they die, and never outlive their parent."""

import ctypes
import logging
import os
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress

from mien.core.backoff import Backoff

log = logging.getLogger(__name__)

STOP_SECONDS = 10
LONGEST_PAUSE_SECONDS = 10
PR_SET_PDEATHSIG = 1


class Child:
    def __init__(
        self, name: str, command: Sequence[str], environment: Mapping[str, str], given: str = ""
    ) -> None:
        """`given` goes to its standard input, where no other user can read it."""
        self.name = name
        self._command = command
        self._environment = environment
        self._given = given
        self._pauses = Backoff(LONGEST_PAUSE_SECONDS, first=0.1)
        self._restart_at: float | None = None
        self._start()

    @property
    def is_alive(self) -> bool:
        return self.process.poll() is None

    def keep_alive(self) -> None:
        if self.is_alive:
            return
        now = time.monotonic()
        if self._restart_at is None:
            log.warning(
                "%s ended with status %d; starting it again", self.name, self.process.poll()
            )
            if now - self._started > LONGEST_PAUSE_SECONDS:
                self._pauses.reset()
            self._restart_at = now + self._pauses.next()
        elif now >= self._restart_at:
            self._restart_at = None
            self._start()

    def _start(self) -> None:
        self._started = time.monotonic()
        self.process = subprocess.Popen(
            self._command,
            env=self._environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            start_new_session=True,  # Ctrl-C is for the parent, which stops them in order
            preexec_fn=die_with_parent if os.name == "posix" else None,
        )
        assert self.process.stdin
        with suppress(BrokenPipeError), self.process.stdin as pipe:
            pipe.write(self._given.encode())


def stop(children: Sequence[Child]) -> None:
    for child in children:
        child.process.terminate()
    try:
        with suppress(subprocess.TimeoutExpired):
            for child in children:
                child.process.wait(STOP_SECONDS)
    finally:  # also on a second Ctrl-C
        for child in children:
            child.process.kill()


def die_with_parent() -> None:
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGTERM)
