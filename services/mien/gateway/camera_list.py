"""The cameras that the stack watches, in SQL."""

from dataclasses import dataclass, field

import sqlalchemy as sa

from mien.core.errors import CameraError, NameTakenError, UnknownCameraError
from mien.media.hosts import CameraHosts
from mien.store.database import Database
from mien.store.schema import cameras, event_state
from mien.verification.names import clean_name, key_of

MAX_CAMERAS = 1000

_ALL = sa.select(cameras.c.id, cameras.c.name, cameras.c.address, cameras.c.expression).order_by(
    cameras.c.key
)


@dataclass(frozen=True)
class ListedCamera:
    id: int
    name: str
    address: str = field(repr=False)
    expression: bool


class CameraList:
    def __init__(self, database: Database, hosts: CameraHosts) -> None:
        self._database = database
        self._hosts = hosts

    def add(self, name: str, address: str, *, expression: bool = False) -> ListedCamera:
        row = {"name": clean_name(name), "key": _key(name), "expression": expression}
        row["address"] = self._hosts.checked(address.strip())
        with self._database.writing() as connection:
            connection.execute(event_state.update().values(last=event_state.c.last))  # take turns
            if other := connection.execute(_ALL.filter_by(key=row["key"])).first():
                raise NameTakenError(f"there is already a camera called {other.name}")
            if connection.execute(sa.func.count(cameras.c.id).select()).scalar_one() >= MAX_CAMERAS:
                raise CameraError(f"a stack may have up to {MAX_CAMERAS:,} cameras")
            connection.execute(cameras.insert(), row)
            return ListedCamera(*connection.execute(_ALL.filter_by(key=row["key"])).one())

    def remove(self, name: str) -> None:
        camera = self.named(name)
        with self._database.writing() as connection:
            connection.execute(cameras.delete().filter_by(id=camera.id))

    def named(self, name: str) -> ListedCamera:
        with self._database.reading() as connection:
            if row := connection.execute(_ALL.filter_by(key=_key(name))).first():
                return ListedCamera(*row)
        raise UnknownCameraError(f"there is no camera called {name}")

    def all(self) -> list[ListedCamera]:
        with self._database.reading() as connection:
            return [ListedCamera(*row) for row in connection.execute(_ALL)]


def _key(name: str) -> str:
    if "://" in name:  # names are shown and logged, and an address may hold a password
        raise CameraError("that is an address, where a camera's name is needed")
    return key_of(name)
