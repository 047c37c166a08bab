"""What becomes of a set's photo that cannot be read. A measurement stops, and training goes on."""

import logging
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from mien.core.concurrency import attempt_each
from mien.core.errors import MediaError, MienError
from mien.media.sources import ErrorHandler

log = logging.getLogger(__name__)

T = TypeVar("T")
R = TypeVar("R")


def stop(error: MediaError) -> None:
    raise error


def leave_out(error: MediaError) -> None:
    log.warning("left out %s", error)


def map_readable(work: Callable[[T], R], items: Iterable[T], on_error: ErrorHandler) -> Iterator[R]:
    """`map_ordered`, without the items whose photos cannot be read."""
    for outcome in attempt_each(work, items):
        if isinstance(outcome, MediaError):
            on_error(outcome)
        elif isinstance(outcome, MienError):
            raise outcome
        else:
            yield outcome
