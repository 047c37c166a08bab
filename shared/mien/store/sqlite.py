"""The default database: one file, for one host."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path

import sqlalchemy as sa
from filelock import FileLock

from mien.core.errors import StorageError
from mien.store.database import Database

FILENAME = "mien.db"
BUSY_SECONDS = 120


class Sqlite(Database):
    def __init__(self, folder: Path) -> None:
        self.path = folder / FILENAME
        engine = sa.create_engine(
            sa.URL.create("sqlite", database=str(self.path.absolute())),
            # The driver's own transactions leave out reads and schema changes.
            connect_args={"timeout": BUSY_SECONDS, "isolation_level": None},
            max_overflow=-1,
            hide_parameters=True,
        )
        sa.event.listen(engine, "connect", _configure)
        sa.event.listen(engine, "begin", _begin)
        super().__init__(str(self.path), engine, engine)
        try:
            folder.mkdir(0o700, parents=True, exist_ok=True)
            with FileLock(folder / "mien.lock"):
                if not self.path.exists():
                    self.path.touch(0o600)
                self._bring_up_to_date()
        except OSError as error:
            raise StorageError(f"cannot keep a gallery in {folder}: {error.strerror}") from error

    def scrub(self) -> None:
        # `secure_delete` is not enough: pages keep stale copies of rows that were once moved.
        self._outside_transaction("VACUUM")
        self._empty_log()

    def shed(self, table: sa.Table) -> None:
        self._empty_log()  # large values have pages of their own, which `secure_delete` zeroes

    def _empty_log(self) -> None:
        # It waits for readers and writers, but gives up at once on meeting another checkpoint.
        deadline = time.monotonic() + BUSY_SECONDS
        while self._outside_transaction("PRAGMA wal_checkpoint(TRUNCATE)")[0]:
            if time.monotonic() > deadline:
                raise StorageError(f"{self.path}: another process is still reading it")
            time.sleep(0.02)

    def _bring_up_to_date(self) -> None:
        with self.reading() as connection:
            if self._is_current(connection):
                return
        self._outside_transaction("PRAGMA journal_mode=WAL")  # readers then wait for no writer
        with self.writing() as connection:
            self._migrate(connection)

    def _outside_transaction(self, statement: str) -> tuple[int, ...]:
        with self._reporting_errors(), closing(self._writer.raw_connection()) as connection:
            cursor = connection.cursor()
            cursor.execute(statement)
            return tuple(cursor.fetchone() or ())


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    for pragma in ("foreign_keys=ON", "secure_delete=ON", "synchronous=FULL"):
        connection.execute(f"PRAGMA {pragma}")


def _begin(connection: sa.Connection) -> None:
    connection.connection.cursor().execute("BEGIN")
