"""Models that Mien trained: the one that it ships, and the user's."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol

SHIPPED = Path(__file__).with_name("expression.onnx")
SHIPPED_NAME = "expression-0"


@dataclass(frozen=True)
class Card:
    """How a model came about."""

    recipe: str
    options: dict[str, float | str]
    data: str
    score: float
    """Its accuracy on its data's test split."""
    network: str
    """The recipe that defines its layers, which an adapted model inherits."""
    on_trunk: bool
    """Whether it reads the embedder's trunk, and not the pixels."""


@dataclass(frozen=True)
class TrainedModel:
    """From grey 48x48 faces, or their trunk's features, to calibrated logits."""

    name: str
    card: Card = field(hash=False)
    onnx: bytes = field(repr=False)


class Listing(NamedTuple):
    name: str
    card: Card
    active: bool


class Shelf(Protocol):
    """The trained models of an engine or of a stack."""

    def listing(self) -> list[Listing]: ...

    def activate(self, name: str) -> None:
        """Runs that are under way follow within a second."""

    def roll_back(self) -> str:
        """Undo the last activation. Gives the name of the model that is then active."""


def shipped_model() -> TrainedModel:
    card = Card(**json.loads(SHIPPED.with_suffix(".json").read_bytes()))
    return TrainedModel(SHIPPED_NAME, card, SHIPPED.read_bytes())
