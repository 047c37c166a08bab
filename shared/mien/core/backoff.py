"""How long to wait before trying again."""


class Backoff:
    """Pauses that double, up to a longest."""

    def __init__(self, longest: float, first: float = 0.25) -> None:
        self._longest = longest
        self._first = self._next = first

    def next(self) -> float:
        pause, self._next = self._next, min(2 * self._next, self._longest)
        return pause

    def reset(self) -> None:
        self._next = self._first
