"""How a caller follows a long loop."""

from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

Progress: TypeAlias = Callable[[Iterable[Any], int], Iterable[Any]]
"""Wraps the loop, given its length."""


def no_progress(items: Iterable[Any], _total: int) -> Iterable[Any]:
    return items
