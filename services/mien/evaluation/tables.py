"""The small text tables in which data sets keep their labels."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mien.core.errors import DatasetError


@contextmanager
def reading(path: Path, expected: str) -> Iterator[Iterator[list[str]]]:
    """Give the fields of each line that is not blank. A slip in the block names its line."""
    number = 0

    def rows(text: str) -> Iterator[list[str]]:
        nonlocal number
        for number, line in enumerate(text.splitlines(), 1):  # noqa: B007 - read on error
            if fields := re.findall(r'[^\s,;"]+', line):
                yield fields

    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise DatasetError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise DatasetError(f"{path}: not UTF-8 text") from error
    try:
        yield rows(text)
    except (ValueError, LookupError, StopIteration) as error:
        raise DatasetError(f"{path}, line {number}: expected {expected}") from error
