"""Following the shelf, so that whatever is running takes up a newly activated model."""

import math
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Generic, TypeVar

from mien.core.errors import StorageError
from mien.models.trained import Kind
from mien.shelf.models import ModelShelf, embedder_named_in

T = TypeVar("T")

FOLLOW_SECONDS = 1.0
IDLE_SECONDS = 600.0  # a video ends with the embedder that it began with


class _Slot(Generic[T]):
    def __init__(self) -> None:
        self.building = threading.Lock()
        self.value: T | None = None
        self.used = time.monotonic()


class Active(Generic[T]):
    """Whatever `build` makes of the active model's name."""

    def __init__(self, shelf: ModelShelf, kind: Kind, build: Callable[[str], T]) -> None:
        self._shelf = shelf
        self._kind = kind
        self._build = build
        self._slots: dict[str, _Slot[T]] = {}
        self._lock = threading.RLock()
        self._due = -math.inf
        self._current: T | None = None

    def current(self) -> T:
        """While the next is being built, or the database is away, the one in hand serves."""
        if self._current is None:
            return self._refresh(FOLLOW_SECONDS)
        if time.monotonic() >= self._due and self._lock.acquire(blocking=False):
            try:
                with suppress(StorageError):
                    self._refresh(FOLLOW_SECONDS)
            finally:
                self._lock.release()
        return self._current

    def follow(self) -> None:
        """Whoever keeps calling this does all of the building, and `current` none."""
        self._refresh(math.inf)

    def named(self, name: str) -> T:
        slot = self._slots.setdefault(name, _Slot())
        with slot.building:
            if slot.value is None:
                slot.value = self._build(name)
            slot.used = time.monotonic()
            return slot.value

    def for_vectors_of(self, model_id: str) -> T:
        return self.named(name) if (name := embedder_named_in(model_id)) else self.current()

    def _refresh(self, next_in: float) -> T:
        with self._lock:
            self._due = time.monotonic() + next_in
            self._current = self.named(self._shelf.active_name(self._kind))
            for name, slot in self._slots.copy().items():
                if time.monotonic() - slot.used > IDLE_SECONDS and not slot.building.locked():
                    del self._slots[name]
            return self._current
