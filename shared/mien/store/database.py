"""The SQLite file: opening, migrating, transactions and scrubbing."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import sqlalchemy as sa
from filelock import FileLock

from mien.core.errors import GalleryError
from mien.store.schema import VERSION

FILENAME = "mien.db"
BUSY_SECONDS = 120


class Database:
    """Any number of threads and processes may have one file open."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / FILENAME
        self._engine = sa.create_engine(
            sa.URL.create("sqlite", database=str(self.path.absolute())),
            # The driver's own transactions leave out reads and schema changes.
            connect_args={"timeout": BUSY_SECONDS, "isolation_level": None},
            max_overflow=-1,
            hide_parameters=True,
        )
        sa.event.listen(self._engine, "connect", _configure)
        sa.event.listen(self._engine, "begin", _begin)
        try:
            folder.mkdir(0o700, parents=True, exist_ok=True)
            with FileLock(folder / "mien.lock"):
                if not self.path.exists():
                    self.path.touch(0o600)
                self._migrate()
        except OSError as error:
            raise GalleryError(f"cannot keep a gallery in {folder}: {error.strerror}") from error

    @contextmanager
    def transaction(self) -> Iterator[sa.Connection]:
        """One consistent view, and all of its writes or none. To write, begin with a write."""
        with self._reporting_errors(), self._engine.begin() as connection:
            yield connection

    def scrub(self) -> None:
        """Rewrite the files without what was deleted.

        `secure_delete` is not enough: pages keep stale copies of rows that were once moved.
        """
        self._outside_transaction("VACUUM")
        busy, _, _ = self._outside_transaction("PRAGMA wal_checkpoint(TRUNCATE)")
        if busy:
            raise GalleryError(f"{self.path}: another process is still reading it")

    def close(self) -> None:
        self._engine.dispose()

    def _migrate(self) -> None:
        with self.transaction() as connection:
            version = None
            if sa.inspect(connection).has_table("alembic_version"):
                version = connection.scalar(sa.text("SELECT version_num FROM alembic_version"))
        if version == VERSION:
            return
        if version is not None and version > VERSION:
            raise GalleryError(f"{self.path} was written by a newer Mien; upgrade to open it")

        from alembic import command, config  # slow to import, and seldom needed

        self._outside_transaction("PRAGMA journal_mode=WAL")  # readers then wait for no writer
        settings = config.Config()
        scripts = str(Path(__file__).with_name("migrations"))
        settings.set_main_option("script_location", scripts.replace("%", "%%"))
        with self.transaction() as settings.attributes["connection"]:
            command.upgrade(settings, VERSION)

    def _outside_transaction(self, statement: str) -> tuple[int, ...]:
        with self._reporting_errors(), closing(self._engine.raw_connection()) as connection:
            cursor = connection.cursor()
            cursor.execute(statement)
            return tuple(cursor.fetchone() or ())

    @contextmanager
    def _reporting_errors(self) -> Iterator[None]:
        try:
            yield
        except (sa.exc.DBAPIError, sqlite3.Error) as error:
            raise GalleryError(f"{self.path}: {getattr(error, 'orig', error)}") from error


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    for pragma in ("foreign_keys=ON", "secure_delete=ON", "synchronous=FULL"):
        connection.execute(f"PRAGMA {pragma}")


def _begin(connection: sa.Connection) -> None:
    connection.connection.cursor().execute("BEGIN")
