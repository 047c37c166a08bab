"""Iterators that keep the cores busy. Decoders and models release the GIL, so threads do."""

import os
import queue
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from itertools import chain, islice
from typing import TypeVar

from mien.core.errors import MienError

T = TypeVar("T")
R = TypeVar("R")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
# Past this, the Python between the native calls is the limit, and more threads only cost memory.
WORKERS = min(CORES, 8)


def map_ordered(
    work: Callable[[T], R], items: Iterable[T], ahead: int = 2 * WORKERS
) -> Generator[R, None, None]:
    """A lazy `map` on several threads, at most `ahead` items ahead of its reader."""
    remaining = iter(items)
    first = list(islice(remaining, 2))
    if len(first) < 2:
        yield from map(work, first)
        return
    pool = ThreadPoolExecutor(WORKERS)
    pending: deque[Future[R]] = deque()
    try:
        for item in chain(first, remaining):
            pending.append(pool.submit(work, item))
            if len(pending) >= ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def attempt_each(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R | MienError]:
    """`map_ordered`, with the error in the place of each item that fails."""

    def attempt(item: T) -> R | MienError:
        try:
            return work(item)
        except MienError as error:
            return error

    return map_ordered(attempt, items)


def in_batches(items: Iterable[T], is_full: Callable[[list[T]], bool]) -> Iterator[list[T]]:
    """If the items end in an error, the batch in hand still comes before it."""
    batch: list[T] = []
    try:
        for item in items:
            batch.append(item)
            if is_full(batch):
                yield batch
                batch = []
    except MienError:
        if batch:
            yield batch
        raise
    if batch:
        yield batch


def read_ahead(
    streams: Sequence[Generator[T, None, None]],
    depth: int,
    interrupt: Callable[[], None] = lambda: None,
) -> Generator[T, None, None]:
    """Run each stream on its own thread, and yield their items as they come.

    The streams wait while `depth` items are unread. When the reader leaves, or a stream fails,
    all are closed; `interrupt` is called then to wake any that waits on something else.
    """
    items: queue.SimpleQueue[tuple[T] | BaseException | None] = queue.SimpleQueue()
    room = threading.Semaphore(depth)
    leaving = threading.Event()

    def run(stream: Generator[T, None, None]) -> None:
        try:
            with closing(stream):
                for item in stream:
                    room.acquire()
                    if leaving.is_set():
                        break
                    items.put((item,))
            items.put(None)
        except BaseException as error:  # noqa: BLE001 - raised again on the reader's thread
            items.put(error)

    threads = [threading.Thread(target=run, args=[stream], daemon=True) for stream in streams]
    for thread in threads:
        thread.start()
    try:
        for _ in threads:
            while (entry := items.get()) is not None:
                if isinstance(entry, BaseException):
                    raise entry
                room.release()
                yield entry[0]
    finally:
        leaving.set()
        interrupt()
        for _ in threads:
            room.release()
        for thread in threads:
            thread.join()
