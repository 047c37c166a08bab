"""The text tables in which data sets keep their labels."""

import csv
import math
from collections.abc import Iterable, Iterator, Set
from contextlib import contextmanager
from itertools import chain, dropwhile
from pathlib import Path

from mien.core.errors import DatasetError

LONGEST_QUOTE = 60
WITH_TABS = "\t;,"
"""The delimiters of a table whose fields may hold spaces."""


@contextmanager
def reading(path: Path, expected: str, delimiters: str = ";,") -> Iterator[Iterator[list[str]]]:
    """Give the fields of each line that is not blank. A slip in the block names its line."""
    number, found = 0, ""

    def noted(lines: Iterable[str]) -> Iterator[str]:
        nonlocal number, found
        for number, line in enumerate(lines, 1):  # noqa: B007 - read on error
            found = _quoted(line.strip())
            if "\0" in line:  # no path may hold one
                raise ValueError("not text")
            yield line
        found = "the end of the file"

    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            rows = _rows(noted(file), delimiters)
            if (first := next(rows, None)) is None:
                raise DatasetError(f"{path} is empty; expected {expected}")
            yield chain([first], rows)
    except OSError as error:
        raise DatasetError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise DatasetError(f"{path}: not UTF-8 text") from error
    except (ValueError, LookupError, OverflowError, StopIteration, csv.Error) as error:
        raise DatasetError(f"{path}, line {number}: expected {expected}; found {found}") from error


@contextmanager
def reading_headed(
    path: Path, needed: Set[str], expected: str
) -> Iterator[Iterator[dict[str, str]]]:
    """The same, with each row's fields by their headings in lower case."""
    with reading(path, expected, WITH_TABS) as rows:
        headings = [heading.lower() for heading in next(rows)]
        if missing := sorted(needed - set(headings)):
            raise DatasetError(f"{path}: its first line must have the heading {missing[0]}")
        padded = (row + [""] * (len(headings) - len(row)) for row in rows)
        yield (dict(zip(headings, row, strict=True)) for row in padded)


def finite(text: str) -> float:
    if not math.isfinite(value := float(text)):
        raise ValueError("not a finite number")
    return value


def whole(text: str) -> int:
    """From 0, and also as a spreadsheet or NumPy writes one: `3.0` or `3e+00`."""
    if (value := float(text)) < 0 or not value.is_integer():
        raise ValueError("not a whole number")
    return int(value)


def _rows(lines: Iterator[str], delimiters: str) -> Iterator[list[str]]:
    """The first line's delimiter holds throughout, so a decimal comma never parts a number."""
    first = next(dropwhile(str.isspace, lines), "")
    delimiter = next((each for each in delimiters if each in first.strip()), " ")
    lines = chain([first], lines)
    if delimiter == " ":
        lines = (" ".join(line.split()) for line in lines)
    for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True):
        fields = [field.strip() for field in row]
        while fields and not fields[-1]:  # a spreadsheet pads its short rows
            fields.pop()
        if fields:
            yield fields


def _quoted(line: str) -> str:
    half = LONGEST_QUOTE // 2
    return repr(line if len(line) <= LONGEST_QUOTE else f"{line[:half]} ... {line[-half:]}")
