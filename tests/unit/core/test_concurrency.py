import itertools
import threading
import time

import pytest

from mien.core.concurrency import map_ordered, read_ahead
from mien.core.files import replacing


def test_map_ordered_keeps_the_order_and_stays_near_its_reader():
    source = itertools.count()
    squares = map_ordered(lambda n: time.sleep(0.01 * (n % 2)) or n * n, source, ahead=4)
    assert list(itertools.islice(squares, 5)) == [0, 1, 4, 9, 16]
    assert next(source) <= 9


def test_read_ahead_closes_its_streams_when_the_reader_leaves():
    closed = []

    def endless(name):
        try:
            yield from itertools.repeat(name)
        finally:
            closed.append(name)

    before = set(threading.enumerate())
    merged = read_ahead([endless("a"), endless("b")], 2)
    assert {"a", "b"} >= set(itertools.islice(merged, 50))
    merged.close()
    assert sorted(closed) == ["a", "b"]
    assert set(threading.enumerate()) <= before


def test_read_ahead_gives_what_came_before_an_error():
    items = read_ahead([(1 // n for n in (1, 1, 0))], 5)
    assert [next(items), next(items)] == [1, 1]
    with pytest.raises(ZeroDivisionError):
        next(items)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    def write_and_fail():
        with replacing(path) as draft:
            draft.write_text("new")
            raise KeyError

    path = tmp_path / "file"
    path.write_text("old")
    with pytest.raises(KeyError):
        write_and_fail()
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]
