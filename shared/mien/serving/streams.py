"""Streams of requests."""

from collections.abc import Iterator
from itertools import chain
from typing import TypeVar

from mien.core.errors import RequestError

T = TypeVar("T")


def peek(requests: Iterator[T]) -> tuple[T, Iterator[T]]:
    """The first, which speaks for the whole call, and all of them."""
    if (first := next(requests, None)) is None:
        raise RequestError("the call ended before its first message")
    return first, chain([first], requests)
