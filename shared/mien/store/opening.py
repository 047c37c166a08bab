"""The database that the settings name."""

from mien.core.settings import Settings
from mien.store.database import Database
from mien.store.postgres import Postgres
from mien.store.sqlite import Sqlite


def open_database(settings: Settings) -> Database:
    return Postgres(settings.database) if settings.database else Sqlite(settings.data)
