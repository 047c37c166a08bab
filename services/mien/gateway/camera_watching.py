"""What is the same for cameras whoever watches them: a stack, or one process without a bus."""

import time
from collections.abc import Callable
from datetime import timedelta
from typing import TypeVar

from mien.core.environment import variable
from mien.core.errors import CursorError, UnavailableError
from mien.gateway.event_log import EventLog
from mien.pipeline.events import Event
from mien.serving.calls import Call
from mien.verification.records import checked_limit

T = TypeVar("T")

LONGEST_RETRY_SECONDS = 4
LIVE_SECONDS = 3
POLL_SECONDS = 0.04
DEFAULT_EVENT_DAYS = 30


def wait_for_picture(camera: str, attempt: Callable[[], T | None]) -> T:
    """A camera holds on to its frames only once one is asked for, so a first attempt may miss."""
    deadline = time.monotonic() + LIVE_SECONDS
    while (found := attempt()) is None:
        if time.monotonic() > deadline:
            raise UnavailableError(f"{camera} gives no picture at present")
        time.sleep(POLL_SECONDS)
    return found


def latest_events(log: EventLog, limit: int) -> tuple[list[Event], int]:
    """Oldest first, with the cursor that they reach."""

    def read(after: int | None) -> tuple[list[Event], int]:
        return next(log.follow(after, (), Call(None)))

    _, last = read(None)
    try:
        events, reached = read(max(last - checked_limit(limit), 0))
    except CursorError:  # fewer than that are kept
        events, reached = read(0)
    while reached < last:
        page, reached = read(reached)
        events += page
    return events[-limit:], reached


def events_kept() -> timedelta:
    return variable("MIEN_EVENT_DAYS", _days) or timedelta(DEFAULT_EVENT_DAYS)


def _days(text: str) -> timedelta:
    if not 0.001 <= (days := float(text)) <= 36_500:
        raise ValueError("not a span of days")
    return timedelta(days)
