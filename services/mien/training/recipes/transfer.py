"""Learning from labelled faces, while matching their features' spread to unlabelled ones'."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from mien.core.arrays import Pixels
from mien.training.augmentation import varied
from mien.training.loop import Batch
from mien.training.losses.covariance import coral, log_euclidean
from mien.training.nets.expression_net import ExpressionNet
from mien.training.nets.sge import sge_net
from mien.training.recipes.expression import ExpressionRecipe
from mien.training.recipes.onward import Onward

DISTANCES = {"log-euclidean": log_euclidean, "coral": coral}


@dataclass(kw_only=True)
class Transfer(ExpressionRecipe):
    target: Pixels | None = None
    """Grey crops from the camera that the model is for. Without them there is no transfer."""

    batch_size: int = 128
    distance: Literal["log-euclidean", "coral"] = "log-euclidean"
    distance_weight: float = 1.0

    footage = "optional"

    def optimiser(self, network: ExpressionNet) -> torch.optim.Optimizer:
        return torch.optim.SGD(network.parameters(), momentum=0.9, weight_decay=1e-4)

    def rate(self, epoch: float) -> float:
        return self.learning_rate

    def batch(self, planned: Any, random: np.random.Generator) -> Batch:
        inputs, targets = super().batch(planned, random)
        if self.target is not None:  # in one batch, so that normalisation learns both
            crops = self.target[random.integers(len(self.target), size=len(planned))]
            inputs = torch.cat([inputs, self.inputs([varied(crop, random) for crop in crops])])
        return inputs, targets

    def loss(self, network: ExpressionNet, batch: Batch) -> Tensor:
        inputs, targets = batch
        source, *target = network.features(inputs).split(len(targets))
        loss = functional.cross_entropy(network.classifier(source), targets)
        if target:
            loss = loss + self.distance_weight * DISTANCES[self.distance](source, *target)
        return loss


@dataclass(kw_only=True)
class Sge(Transfer):
    """The SGE network from scratch, with its paper's settings."""

    epochs: int = 60
    learning_rate: float = 0.009

    def network(self) -> ExpressionNet:
        return sge_net()

    def plan(self, random: np.random.Generator) -> Sequence[Any]:
        """Every class is drawn equally often."""
        labels = self.training.labels
        chances = 1 / np.bincount(labels)[labels]
        return self.in_batches(random.choice(len(labels), len(labels), p=chances / chances.sum()))


@dataclass(kw_only=True)
class Adapt(Onward, Transfer):
    """The same transfer, gently, starting from a model that is already trained."""

    epochs: int = 1
    batch_size: int = 128
    learning_rate: float = 0.001
    vote_weight: float = 0.3
    distance_weight: float = 100
    """At the paper's 1 it is a thousandth of the loss, and moves a finished model nowhere."""

    footage = "needed"
