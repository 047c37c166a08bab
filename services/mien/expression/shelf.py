"""The expression models at hand, and which of them is active."""

import re
from dataclasses import asdict

import sqlalchemy as sa

from mien.core.errors import ModelError
from mien.models.trained import SHIPPED_NAME, Card, Listing, TrainedModel, shipped_model
from mien.store.database import Database
from mien.store.schema import activations, models

_ACTIVE = sa.select(activations.c.model_id).order_by(activations.c.id.desc()).limit(1)


class ModelShelf:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, card: Card, onnx: bytes) -> str:
        """Gives its name. It is not active yet."""
        with self._database.writing() as connection:
            return add_model(connection, card, onnx)

    def listing(self) -> list[Listing]:
        with self._database.reading() as connection:
            rows = connection.execute(sa.select(models.c.id, models.c.card).order_by(models.c.id))
            own = {_name_of(version): Card(**card) for version, card in rows}
            active = _name_of(connection.scalar(_ACTIVE))
        cards = {SHIPPED_NAME: shipped_model().card} | own
        return [Listing(name, card, name == active) for name, card in cards.items()]

    def model(self, name: str) -> TrainedModel:
        if not (version := _version_in(name)):
            return shipped_model()
        with self._database.reading() as connection:
            row = connection.execute(models.select().filter_by(id=version)).first()
        if row is None:
            raise _unknown(name)
        return TrainedModel(_name_of(version), Card(**row.card), row.onnx)

    def active_name(self) -> str:
        with self._database.reading() as connection:
            return _name_of(connection.scalar(_ACTIVE))

    def activate(self, name: str) -> None:
        if self.model(name).name != self.active_name():
            with self._database.writing() as connection:
                connection.execute(activations.insert().values(model_id=_version_in(name) or None))

    def roll_back(self) -> str:
        last = sa.select(sa.func.max(activations.c.id)).scalar_subquery()
        with self._database.writing() as connection:
            if not connection.execute(
                activations.delete().where(activations.c.id == last)
            ).rowcount:
                raise ModelError("there is no activation to roll back")
        return self.active_name()


def add_model(connection: sa.Connection, card: Card, onnx: bytes) -> str:
    added = models.insert().values(card=asdict(card), onnx=onnx).returning(models.c.id)
    return _name_of(connection.execute(added).scalar_one())


def _name_of(version: int | None) -> str:
    return f"expression-{version}" if version else SHIPPED_NAME


def _version_in(name: str) -> int:
    if not (found := re.fullmatch(r"expression-([0-9]{1,9})", name.lower())):
        raise _unknown(name)
    return int(found[1])


def _unknown(name: str) -> ModelError:
    return ModelError(f"no expression model is called {name}; see `mien models list`")
