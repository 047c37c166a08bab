"""What SQLite and PostgreSQL have in common: transactions, migrations and errors."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import sqlalchemy as sa

from mien.core.errors import GalleryError, StorageError
from mien.store.schema import VERSION, identity


class Database(ABC):
    """Any number of threads and processes may have one database open."""

    def __init__(self, label: str, reader: sa.Engine, writer: sa.Engine) -> None:
        self._label = label
        self._reader = reader
        self._writer = writer

    def reading(self) -> AbstractContextManager[sa.Connection]:
        """One consistent view."""
        return self._transaction(self._reader)

    def writing(self) -> AbstractContextManager[sa.Connection]:
        """All of its writes or none. Begin with a write to a row that rival writers share."""
        return self._transaction(self._writer)

    def identity(self) -> str:
        with self.reading() as connection:
            return str(connection.execute(identity.select()).scalar_one())

    @abstractmethod
    def scrub(self) -> None:
        """Rewrite the files without what was deleted."""

    @abstractmethod
    def shed(self, table: sa.Table) -> None:
        """Clear the files of a table's large, deleted values. It is cheaper than `scrub`."""

    def close(self) -> None:
        self._writer.dispose()

    def _is_current(self, connection: sa.Connection) -> bool:
        version = None
        if sa.inspect(connection).has_table("alembic_version"):
            version = connection.scalar(sa.text("SELECT version_num FROM alembic_version"))
        if version is not None and version > VERSION:
            raise GalleryError(f"{self._label} was written by a newer Mien; upgrade to open it")
        return bool(version == VERSION)

    @staticmethod
    def _migrate(connection: sa.Connection) -> None:
        from alembic import command, config  # slow to import, and seldom needed

        settings = config.Config(attributes={"connection": connection})
        scripts = str(Path(__file__).with_name("migrations"))
        settings.set_main_option("script_location", scripts.replace("%", "%%"))
        command.upgrade(settings, VERSION)

    @contextmanager
    def _transaction(self, engine: sa.Engine) -> Iterator[sa.Connection]:
        with self._reporting_errors(), engine.begin() as connection:
            yield connection

    @contextmanager
    def _reporting_errors(self) -> Iterator[None]:
        try:
            yield
        except (sa.exc.DBAPIError, self._writer.dialect.loaded_dbapi.Error) as error:
            # PostgreSQL's further lines can quote the rows.
            reason = str(getattr(error, "orig", error)).partition("\n")[0]
            raise StorageError(f"{self._label}: {reason}") from error
