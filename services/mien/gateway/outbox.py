"""A client's stream of requests, which gRPC reads on a thread that would swallow an error."""

from collections.abc import Iterable, Iterator
from typing import Generic, TypeVar

T = TypeVar("T")


class Outbox(Generic[T]):
    """An error ends the stream, and is raised when the `with` block ends, in place of others."""

    def __init__(self, requests: Iterable[T]) -> None:
        self._requests = requests
        self._error: Exception | None = None

    def __enter__(self) -> Iterator[T]:
        try:
            yield from self._requests
        except Exception as error:  # noqa: BLE001 - raised again in `__exit__`
            self._error = error

    def __exit__(self, _kind: object, raised: BaseException | None, _trace: object) -> None:
        if self._error and isinstance(raised, Exception | None):
            raise self._error from None
