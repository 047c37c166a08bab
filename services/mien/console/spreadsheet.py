"""Results as CSV that a spreadsheet opens as it is, and runs nothing of."""

import csv
import io
from collections.abc import Generator, Iterable, Iterator
from functools import partial
from typing import IO

from pydantic import BaseModel, ValidationError

from mien.core.concurrency import in_batches
from mien.core.errors import RequestError

COLUMNS = (
    *("source", "frame", "time", "track", "status", "person", "similarity", "quality", "score"),
    *("x1", "y1", "x2", "y2", "expression"),
)
FORMULA_STARTS = ("=", "+", "-", "@", "\N{FULLWIDTH EQUALS SIGN}")
LONGEST_LINE = 2**24
ROWS_PER_PIECE = 2000


class _Look(BaseModel):
    label: str


class _Face(BaseModel):
    box: tuple[float, float, float, float]
    score: float
    quality: float
    track: int | None
    status: str
    person: str | None
    similarity: float | None
    expression: _Look | None = None


class _Result(BaseModel):
    source: str
    frame: int
    time: float
    faces: list[_Face]


def csv_of(json_lines: IO[bytes]) -> Generator[bytes, None, None]:
    """Every line is checked first, so that a bad one is refused and no table is cut short."""
    for _ in _results_in(json_lines):
        pass
    return _pieces(row for result in _results_in(json_lines) for row in _rows_of(result))


def _results_in(file: IO[bytes]) -> Iterator[_Result]:
    file.seek(0)
    for number, line in enumerate(iter(partial(file.readline, LONGEST_LINE), b""), 1):
        if line.strip() and not line.startswith((b'{"start"', b'{"end"')):
            try:
                yield _Result.model_validate_json(line)
            except ValidationError:
                raise RequestError(f"line {number:,} is not a result in JSON Lines") from None


def _rows_of(result: _Result) -> Iterator[list[object]]:
    for face in result.faces:
        when = result.source, result.frame, result.time, face.track
        who = face.status, face.person, face.similarity, face.quality, face.score
        look = face.expression and face.expression.label
        yield [_inert(cell) for cell in (*when, *who, *face.box, look)]


def _inert(cell: object) -> object:
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(FORMULA_STARTS)
    return f"'{cell}" if is_formula else cell


def _pieces(rows: Iterable[list[object]]) -> Generator[bytes, None, None]:
    yield f"{','.join(COLUMNS)}\r\n".encode("utf-8-sig")  # Excel needs the mark to read UTF-8
    for batch in in_batches(rows, lambda batch: len(batch) >= ROWS_PER_PIECE):
        text = io.StringIO()
        # All text is quoted, since some spreadsheets also split cells at a semicolon.
        quoting = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
        quoting.writerows(batch)
        yield text.getvalue().encode()
