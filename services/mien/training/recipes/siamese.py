"""Few-shot verification: a Siamese network with attention, on a frozen trunk."""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from mien.core.arrays import Integers, Pixels
from mien.core.concurrency import map_ordered
from mien.core.spooling import spooled
from mien.evaluation.held_out import PairScores, filmed, through_a_poor_camera
from mien.evaluation.splits import Split
from mien.models.runtime import Network
from mien.models.trained import BareModel
from mien.pipeline import Mien
from mien.training.augmentation import varied
from mien.training.export import chained, to_onnx
from mien.training.loop import Batch
from mien.training.losses.identity import contrastive
from mien.training.material import Subject
from mien.training.nets.attention import ATTENTION
from mien.training.recipes.embedder import EmbedderRecipe
from mien.training.trunks import TRUNKS, Trunk, inception_file

MARGIN = 1
RADIUS = 1 / math.sqrt(2)  # at which the margin is the distance between unrelated faces
POOR_VIEWS = 3
MOST_PHOTOS = 4000
STEPS_PER_EPOCH = 16


@dataclass(kw_only=True)
class Siamese(EmbedderRecipe[nn.Module]):
    """A pair is a photo as it was enrolled, and one as it is or as a poor camera sees it.

    Every pair of a batch counts. With as many matching pairs as others, which is the paper's
    way, a trunk that already knows faces only learns to make all of them alike.
    """

    epochs: int = 10
    batch_size: int = 64
    learning_rate: float = 2e-4
    trunk: Literal["sface", "inception"] = "sface"
    attention: Literal["cbam", "se", "gc", "none"] = "se"

    learns_from = Subject.GALLERY
    activates_if_better = True

    @classmethod
    def settle(cls, options: dict[str, Any], mien: Mien) -> dict[str, Any]:
        if options["trunk"] == "inception":
            inception_file(mien.settings)
        return options

    def network(self) -> nn.Module:
        attention = ATTENTION[self.attention](self._trunk.channels)
        return nn.Sequential(attention, copy.deepcopy(self._trunk.ending))

    def optimiser(self, network: nn.Module) -> torch.optim.Optimizer:
        return torch.optim.Adam(network.parameters(), fused=True)

    def rate(self, epoch: float) -> float:
        """At the full rate, those two soon learn the training people by heart."""
        return self.learning_rate / (4 if self.attention in ("cbam", "gc") else 1)

    def plan(self, random: np.random.Generator) -> Sequence[Any]:
        return [(self.views, self.draw(random)) for _ in range(STEPS_PER_EPOCH)]

    def draw(self, random: np.random.Generator) -> Integers:
        """A batch's photos, as places in `training`."""
        return random.permutation(len(self.training))[: self.batch_size]

    def batch(self, planned: Any, random: np.random.Generator) -> Batch:
        views, photos = planned
        seen = random.integers(views.shape[1], size=len(photos))
        features = np.concatenate([views[photos, 0], views[photos, seen]])
        owners = self.faces.owners[self.training[photos]]
        return torch.from_numpy(features), torch.from_numpy(owners[:, None] == owners)

    def loss(self, network: nn.Module, batch: Batch) -> Tensor:
        features, same = batch
        first, second = (RADIUS * functional.normalize(network(features.float()))).chunk(2)
        return contrastive(first, second, same, MARGIN)

    def validate(self, network: nn.Module) -> float:
        clean, poor = (self.vectors(network, each) for each in self._validation_features)
        owners = self.faces.owners[self.faces.rows(Split.VALIDATION)]
        return float(
            np.mean(
                [PairScores.of(clean, each, owners).accepted_by_person() for each in (clean, poor)]
            )
        )

    def export(self, network: nn.Module) -> bytes:
        return chained(
            self._trunk.onnx, to_onnx(network, self.inputs(self.faces.crops[:4]).float())
        )

    def inputs(self, crops: Pixels | list[Pixels]) -> Tensor:
        features = [
            each.astype(np.float16) for each in map_ordered(self._frozen, np.array(crops)[:, None])
        ]
        return torch.from_numpy(np.concatenate(features))

    @cached_property
    def training(self) -> Integers:
        rows = np.random.default_rng(0).permutation(self.faces.rows(Split.TRAINING))
        return np.sort(rows[:MOST_PHOTOS])

    @cached_property
    def views(self) -> NDArray[np.float16]:
        """(photo, view, channel, row, column). The trunk is most of the work, so it runs once."""

        def views_of(row: int) -> NDArray[np.float16]:
            crop, random = self.faces.crops[row], np.random.default_rng(row)
            poor = [through_a_poor_camera(varied(crop, random), random) for _ in range(POOR_VIEWS)]
            return self.inputs([crop, *poor])[None].numpy()

        return spooled(map(views_of, self.training), self.scratch)

    @cached_property
    def _validation_features(self) -> list[Tensor]:
        crops = self.faces.of(Split.VALIDATION).crops
        return [self.inputs(crops), self.inputs(filmed(crops))]

    @cached_property
    def _trunk(self) -> Trunk:
        return TRUNKS[self.trunk](self.settings)

    @cached_property
    def _frozen(self) -> Network:
        return self.runtime.load(BareModel(self.trunk, self._trunk.onnx))
