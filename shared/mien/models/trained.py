"""Models with a card: those that Mien ships, and the user's own."""

import hashlib
import json
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Protocol, TypeAlias

from mien.core.calibration import Calibration
from mien.core.errors import ModelError
from mien.models.registry import SFACE, EmbedderSpec

SHIPPED = Path(__file__).with_name("shipped")
FRONTAL = "frontal"
"""The network of an embedder that is SFace with a frontal mapping. Its file is only the mapping."""


class Kind(StrEnum):
    EXPRESSION = "expression"
    EMBEDDER = "embedder"


@dataclass(frozen=True)
class Card:
    """How a model came about."""

    recipe: str
    options: dict[str, float | str]
    data: str
    score: float | None
    """Accuracy on its data's test split; for an embedder, the share of true pairs accepted."""
    network: str
    """The recipe that defines its layers, which an adapted model inherits."""
    on_trunk: bool
    """Whether it reads the embedder's trunk, and not the pixels."""
    dimensions: int = 0
    """Of an embedder's vectors."""
    calibration: dict[str, float] | None = None
    gallery_until: str | None = None
    """If it learned from the gallery: when the last of those photos was enrolled, in ISO 8601."""

    @property
    def kind(self) -> Kind:
        return Kind.EMBEDDER if self.dimensions else Kind.EXPRESSION


@dataclass(frozen=True)
class TrainedModel:
    """For expression: from grey 48x48 faces, or their trunk's features, to calibrated logits."""

    name: str
    card: Card = field(hash=False)
    onnx: bytes = field(repr=False)


class BareModel(NamedTuple):
    name: str
    onnx: bytes


class AddedEmbedder(TrainedModel):
    """From an aligned crop, RGB 0..255, to a vector. It answers as an `EmbedderSpec` does."""

    mean_face = None

    @cached_property
    def id(self) -> str:
        return f"{self.name}-{hashlib.sha256(self.onnx).hexdigest()[:8]}"

    @property
    def dimensions(self) -> int:
        return self.card.dimensions

    @property
    def calibration(self) -> Calibration:
        if not self.card.calibration:
            raise ModelError(f"{self.name} has no calibration, and so can name nobody")
        return Calibration(**self.card.calibration)


AnyEmbedder: TypeAlias = EmbedderSpec | AddedEmbedder


class Listing(NamedTuple):
    name: str
    card: Card
    active: bool


class Shelf(Protocol):
    """The trained models of an engine or of a stack."""

    def listing(self) -> list[Listing]: ...

    def stored(self, name: str) -> TrainedModel:
        """A model of the user's own, of either kind."""

    def activate(self, name: str) -> None:
        """Runs that are under way follow within a second."""

    def roll_back(self) -> str:
        """Undo the last activation. Gives the name of the model that is then active."""

    def remove(self, name: str) -> None:
        """Delete for good a model of the user's own that is not active."""


def shipped_model(role: str = Kind.EXPRESSION) -> TrainedModel:
    """The role is `expression`, `frontal` or `fnet`."""
    card = Card(**json.loads((SHIPPED / f"{role}.json").read_bytes()))
    return TrainedModel(f"{role}-0", card, (SHIPPED / f"{role}.onnx").read_bytes())


def networks_of(embedder: AnyEmbedder) -> tuple[AnyEmbedder, TrainedModel | None]:
    """What embeds a crop, and the frontal mapping after it."""
    if isinstance(embedder, EmbedderSpec):
        return embedder, shipped_model(FRONTAL)
    return (SFACE, embedder) if embedder.card.network == FRONTAL else (embedder, None)
