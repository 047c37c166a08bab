"""The models at hand, and which of each kind is active. Version 0 is Mien's own choice."""

import re
from dataclasses import asdict

import sqlalchemy as sa

from mien.core.errors import ModelError
from mien.models.registry import SFACE
from mien.models.trained import (
    AddedEmbedder,
    AnyEmbedder,
    Card,
    Kind,
    Listing,
    TrainedModel,
    shipped_model,
)
from mien.store.database import Database
from mien.store.schema import activations, embeddings, gallery_state, models

_SFACE_CARD = Card(SFACE.name, {}, "", None, "", False, SFACE.dimensions, vars(SFACE.calibration))


class ModelShelf:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, card: Card, onnx: bytes) -> str:
        """Gives its name. It is not active yet."""
        with self._database.writing() as connection:
            return add_model(connection, card, onnx)

    def listing(self) -> list[Listing]:
        cards = [(0, _SFACE_CARD), (0, shipped_model().card)]
        with self._database.reading() as connection:
            rows = connection.execute(sa.select(models.c.id, models.c.card).order_by(models.c.id))
            cards += [(version, Card(**card)) for version, card in rows]
            active = {_active_name(connection, kind) for kind in Kind}
        named = ((f"{card.kind}-{version}", card) for version, card in cards)
        return [Listing(name, card, name in active) for name, card in named]

    def model(self, name: str) -> TrainedModel:
        """An expression model."""
        return self._stored(name, Kind.EXPRESSION) or shipped_model()

    def embedder(self, name: str) -> AnyEmbedder:
        stored = self._stored(name, Kind.EMBEDDER)
        return AddedEmbedder(stored.name, stored.card, stored.onnx) if stored else SFACE

    def stored(self, name: str) -> TrainedModel:
        if not (model := self._stored(name, parts_of(name)[0])):
            raise _unknown(name)
        return model

    def active_name(self, kind: Kind = Kind.EXPRESSION) -> str:
        with self._database.reading() as connection:
            return _active_name(connection, kind)

    def activate(self, name: str) -> None:
        name, card, is_active = self._listed(name)
        if card.dimensions and not card.calibration:
            raise ModelError(f"{name} has no calibration, and so could name nobody")
        if not is_active:
            with self._database.writing() as connection:
                add_activation(connection, name)

    def roll_back(self) -> str:
        last = sa.select(sa.func.max(activations.c.id)).scalar_subquery()
        undone = activations.delete().where(activations.c.id == last).returning(activations.c.kind)
        with self._database.writing() as connection:
            if not (kind := connection.scalar(undone)):
                raise ModelError("there is no activation to roll back")
            return _active_name(connection, Kind(kind))

    def remove(self, name: str) -> None:
        name, (kind, version) = self._listed(name).name, parts_of(name)
        with self._database.writing() as connection:
            # Whatever still searches with it looks again, and an activation of it has to wait.
            connection.execute(gallery_state.update().values(revision=gallery_state.c.revision + 1))
            connection.execute(sa.select(models.c.id).filter_by(id=version).with_for_update())
            if not version or _active_name(connection, kind) == name:
                reason = "active; activate another first" if version else "Mien's own"
                raise ModelError(f"{name} cannot be removed, for it is {reason}")
            connection.execute(activations.delete().filter_by(model_id=version))
            connection.execute(embeddings.delete().where(embeddings.c.model.like(f"{name}-%")))
            connection.execute(models.delete().filter_by(id=version))
        for table in (models, embeddings) if kind is Kind.EMBEDDER else (models,):
            self._database.shed(table)

    def _listed(self, name: str) -> Listing:
        for listed in self.listing():
            if parts_of(listed.name) == parts_of(name):
                return listed
        raise _unknown(name)

    def _stored(self, name: str, wanted: Kind) -> TrainedModel | None:
        kind, version = parts_of(name)
        if kind is not wanted:
            raise ModelError(f"{name} is not an {wanted} model")
        if not version:
            return None
        with self._database.reading() as connection:
            row = connection.execute(models.select().filter_by(id=version)).first()
        if row is None or (card := Card(**row.card)).kind is not kind:
            raise _unknown(name)
        return TrainedModel(f"{kind}-{version}", card, row.onnx)


def add_model(connection: sa.Connection, card: Card, onnx: bytes) -> str:
    added = models.insert().values(card=asdict(card), onnx=onnx).returning(models.c.id)
    return f"{card.kind}-{connection.execute(added).scalar_one()}"


def add_activation(connection: sa.Connection, name: str) -> None:
    kind, version = parts_of(name)
    connection.execute(activations.insert().values(kind=kind, model_id=version or None))


def parts_of(name: str) -> tuple[Kind, int]:
    if not (found := re.fullmatch(rf"({'|'.join(Kind)})-([0-9]{{1,9}})", name.lower())):
        raise _unknown(name)
    return Kind(found[1]), int(found[2])


def embedder_named_in(model_id: str) -> str | None:
    """The name of the embedder whose vectors would carry this id."""
    if model_id == SFACE.id:
        return f"{Kind.EMBEDDER}-0"
    name = model_id.rpartition("-")[0]
    return name if name.startswith(Kind.EMBEDDER) else None


def check_not_removed(connection: sa.Connection, model_id: str) -> None:
    version = parts_of(name)[1] if (name := embedder_named_in(model_id)) else 0
    if version and not connection.scalar(sa.select(models.c.id).filter_by(id=version)):
        raise ModelError(f"{name} was removed while it was in use")


def _active_name(connection: sa.Connection, kind: Kind) -> str:
    latest = (
        sa.select(activations.c.model_id).filter_by(kind=kind).order_by(activations.c.id.desc())
    )
    return f"{kind}-{connection.scalar(latest.limit(1)) or 0}"


def _unknown(name: str) -> ModelError:
    return ModelError(f"no model is called {name}; see `mien models list`")
