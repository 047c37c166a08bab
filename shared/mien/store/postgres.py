"""The database for a stack on more than one host."""

from importlib.util import find_spec

import sqlalchemy as sa

from mien.core.errors import SettingsError
from mien.store.database import Database

MIGRATION_LOCK = int.from_bytes(b"mien")
SCHEMES = "postgres", "postgresql"
# Without the last four, a connection to a host that has vanished hangs for many minutes.
CONNECTION = {
    "connect_timeout": 5,
    "tcp_user_timeout": 10_000,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "keepalives_count": 3,
}


class Postgres(Database):
    def __init__(self, url: str) -> None:
        try:
            address = sa.make_url(url)
        except (sa.exc.ArgumentError, ValueError):  # their messages would show the password
            address = None
        if address is None or address.get_backend_name() not in SCHEMES or url.count("@") > 1:
            raise SettingsError(
                "the database must be postgresql://USER:PASSWORD@HOST:PORT/NAME, with the password "
                "percent-encoded"
            )
        if not find_spec("psycopg"):
            raise SettingsError("PostgreSQL needs the stack extra: pip install '.[stack]'")
        engine = sa.create_engine(
            address.set(drivername="postgresql+psycopg"),
            connect_args=CONNECTION,
            pool_pre_ping=True,  # the server may have been restarted
            pool_timeout=None,
            hide_parameters=True,
        )
        # Writers take turns on a row, and must then see what the last one committed.
        reader = engine.execution_options(isolation_level="REPEATABLE READ")
        super().__init__("PostgreSQL", reader, engine)
        with self.writing() as connection:
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(MIGRATION_LOCK)))
            if not self._is_current(connection):
                self._migrate(connection)

    def scrub(self) -> None:
        self._rewrite("people, photos, embeddings")

    def shed(self, table: sa.Table) -> None:
        self._rewrite(table.name)

    def _rewrite(self, tables: str) -> None:
        # A plain VACUUM only marks the space as free.
        alone = self._writer.execution_options(isolation_level="AUTOCOMMIT")
        with self._transaction(alone) as connection:
            connection.exec_driver_sql(f"VACUUM FULL {tables}")
