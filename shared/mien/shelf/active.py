"""Following the shelf, so that whatever is running takes up a newly activated model."""

import math
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Generic, TypeVar

from mien.core.errors import StorageError
from mien.models.trained import Kind
from mien.shelf.models import ModelShelf, embedder_named_in

T = TypeVar("T")

FOLLOW_SECONDS = 1.0


class Active(Generic[T]):
    """Whatever `build` makes of the active model's name."""

    def __init__(self, shelf: ModelShelf, kind: Kind, build: Callable[[str], T]) -> None:
        self._shelf = shelf
        self._kind = kind
        self.named = lru_cache(2)(build)  # a video ends with the embedder that it began with
        self._lock = threading.RLock()
        self._checked = -math.inf
        self._current: T | None = None

    def current(self) -> T:
        """While the next is being built, or the database is away, the one in hand serves."""
        if self._current is None:
            return self.refresh()
        is_due = time.monotonic() - self._checked > FOLLOW_SECONDS
        if is_due and self._lock.acquire(blocking=False):
            try:
                with suppress(StorageError):
                    self.refresh()
            finally:
                self._lock.release()
        return self._current

    def for_vectors_of(self, model_id: str) -> T:
        return self.named(name) if (name := embedder_named_in(model_id)) else self.current()

    def refresh(self) -> T:
        with self._lock:
            self._checked = time.monotonic()
            self._current = self.named(self._shelf.active_name(self._kind))
            return self._current
