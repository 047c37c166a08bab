"""Going on from a model that is already trained."""

from dataclasses import dataclass
from typing import Any

from mien.models.trained import TrainedModel
from mien.pipeline import Mien
from mien.training.export import load_weights
from mien.training.nets.expression_net import ExpressionNet
from mien.training.recipes.expression import ExpressionRecipe


@dataclass(kw_only=True)
class Onward(ExpressionRecipe):
    parent: TrainedModel
    layers: ExpressionNet
    """Like the parent's, and untrained."""

    start: str = "active"
    """The parent's name."""

    def __post_init__(self) -> None:
        self.on_trunk = self.parent.card.on_trunk

    @classmethod
    def settle(cls, options: dict[str, Any], mien: Mien) -> dict[str, Any]:
        start, shelf = options["start"], mien.shelf
        name = shelf.active_name() if start == "active" else shelf.model(start).name
        return options | {"start": name}

    def network(self) -> ExpressionNet:
        return load_weights(self.layers, self.parent.onnx)
