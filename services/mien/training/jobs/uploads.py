"""The faces that jobs learn from, in SQL, where a worker on any host can read them."""

import io
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from mien.core.errors import StorageError, UnknownJobError
from mien.core.spooling import spooled
from mien.store.database import Database
from mien.store.schema import LARGEST_ID, jobs, upload_parts, uploads
from mien.store.times import to_stored
from mien.training.jobs.records import UNFINISHED

KEPT = timedelta(days=1)
PART_ROWS = 512

Columns = Mapping[str, NDArray[Any]]
Append = Callable[[Columns], None]


class Uploads:
    def __init__(self, database: Database) -> None:
        self._database = database

    @contextmanager
    def begin(self) -> Iterator[tuple[int, Append]]:
        """Gives its id, and what appends rows to it. No job can use it before `complete`."""
        with self._database.writing() as connection:
            added = uploads.insert().values(expires_at=_in(KEPT)).returning(uploads.c.id)
            upload = connection.execute(added).scalar_one()
        lengths = Counter[str]()

        def append(columns: Columns) -> None:
            for column, rows in columns.items():
                for part in np.split(rows, range(PART_ROWS, len(rows), PART_ROWS)):
                    self._add_part(upload, column, lengths[column], part)
                    lengths[column] += len(part)

        try:
            yield upload, append
        except BaseException:
            with suppress(StorageError), self._database.writing() as connection:
                abandoned = uploads.update().filter_by(id=upload)
                connection.execute(abandoned.values(expires_at=_in(timedelta())))
            raise

    def complete(self, upload: int, name: str) -> None:
        with self._database.writing() as connection:
            connection.execute(uploads.update().filter_by(id=upload).values(name=name))
            keep_longer(connection, upload)

    def has(self, upload: int, column: str) -> bool:
        part = sa.select(upload_parts.c.start).filter_by(upload_id=upload, column=column)
        with self._database.reading() as connection:
            if not connection.scalar(sa.select(uploads.c.name).where(_is(upload))):
                raise _unknown(upload)
            return connection.execute(part.limit(1)).first() is not None

    def read(self, upload: int, scratch: Path | None = None) -> dict[str, NDArray[Any]]:
        """Into temporary files, and not into memory."""
        parts = (
            sa.select(upload_parts.c.column, upload_parts.c.rows)
            .filter_by(upload_id=upload)
            .order_by(upload_parts.c.column, upload_parts.c.start)
        )
        with self._database.reading() as connection:
            stored = connection.execute(parts.execution_options(yield_per=1))
            return {
                column: spooled((np.load(io.BytesIO(part.rows)) for part in its), scratch)
                for column, its in groupby(stored, lambda part: part.column)
            }

    def expire(self) -> None:
        needed = sa.exists().where(jobs.c.upload_id == uploads.c.id, jobs.c.state.in_(UNFINISHED))
        expired = uploads.c.expires_at < _in(timedelta()), ~needed
        with self._database.reading() as connection:
            if not connection.scalar(sa.select(sa.exists().where(*expired))):
                return
        with self._database.writing() as connection:
            connection.execute(uploads.delete().where(*expired))
        self._database.shed(upload_parts)

    def _add_part(self, upload: int, column: str, start: int, rows: NDArray[Any]) -> None:
        np.save(stored := io.BytesIO(), rows, allow_pickle=False)
        part = {"upload_id": upload, "column": column, "start": start, "rows": stored.getvalue()}
        with self._database.writing() as connection:
            connection.execute(upload_parts.insert(), part)


def take_upload(connection: sa.Connection, upload: int, *, keep: bool) -> str:
    """For a new job, whose end it will outlast only if it is to be kept. Gives its name."""
    usable = _is(upload), uploads.c.expires_at > _in(timedelta())
    expiry = uploads.c.expires_at if keep else _in(timedelta())
    taken = uploads.update().where(*usable).values(expires_at=expiry).returning(uploads.c.name)
    if not (name := connection.scalar(taken)):
        raise _unknown(upload)
    return str(name)


def keep_longer(connection: sa.Connection, upload: int) -> None:
    connection.execute(uploads.update().filter_by(id=upload).values(expires_at=_in(KEPT)))


def _is(upload: int) -> sa.ColumnElement[bool]:
    return uploads.c.id == min(upload, LARGEST_ID)


def _in(span: timedelta) -> datetime:
    return to_stored(datetime.now(UTC) + span)


def _unknown(upload: int) -> UnknownJobError:
    return UnknownJobError(f"there is no upload {upload}; it may have expired, or been used")
