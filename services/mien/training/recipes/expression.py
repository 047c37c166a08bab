"""What the expression recipes share: labelled faces in, a probability for each class out."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from mien.core.arrays import Integers, Pixels
from mien.core.concurrency import map_ordered
from mien.core.expressions import LABELS
from mien.evaluation.expression_faces import LabelledFaces
from mien.evaluation.expression_labels import Split
from mien.expression.framing import inner_faces
from mien.models.registry import SFACE_TRUNK
from mien.models.runtime import Network, Runtime
from mien.training.augmentation import varied
from mien.training.loop import DEVICE, Batch, Course
from mien.training.nets.expression_net import ExpressionNet

JUDGING_BATCH = 64


@dataclass(kw_only=True)
class ExpressionRecipe(Course[ExpressionNet]):
    faces: LabelledFaces
    runtime: Runtime

    epochs: int
    batch_size: int
    learning_rate: float
    seed: int = 0
    vote_weight: float = 0.0
    """How much of a face's target is FER+'s votes, where it has some, and not its label."""

    on_trunk = False
    """Whether the network reads the embedder's trunk, and not the pixels."""
    layer_options: ClassVar[tuple[str, ...]] = ()
    """The options that shape the network, which a model that starts from this one inherits."""
    footage: ClassVar[str] = "refused"
    """Unlabelled footage is `refused`, `optional` or `needed`."""

    def plan(self, random: np.random.Generator) -> Sequence[Any]:
        return self.in_batches(random.permutation(len(self.training)))

    def batch(self, planned: Any, random: np.random.Generator) -> Batch:
        faces = self.training[planned]
        return self.inputs([varied(crop, random) for crop in faces.crops]), self.targets(faces)

    def loss(self, network: ExpressionNet, batch: Batch) -> Tensor:
        inputs, targets = batch
        return functional.cross_entropy(network(inputs), targets)

    def validate(self, network: ExpressionNet) -> float:
        faces = self.faces.of(Split.VALIDATION)
        return float((self.logits(network, faces.crops).argmax(1).numpy() == faces.labels).mean())

    @cached_property
    def training(self) -> LabelledFaces:
        return self.faces.of(Split.TRAINING)

    def in_batches(self, rows: Integers) -> list[Integers]:
        """Evenly, since batch normalisation cannot take a last batch of one."""
        return np.array_split(rows, max(len(rows) // self.batch_size, 1))

    def inputs(self, crops: Pixels | list[Pixels]) -> Tensor:
        faces = inner_faces(crops)
        if self.on_trunk:  # one at a time, which stays in the processor's cache
            return torch.from_numpy(np.concatenate(list(map(self._trunk, faces[:, None]))))
        return torch.from_numpy(faces).permute(0, 3, 1, 2).float()

    @torch.no_grad()
    def logits(self, network: ExpressionNet, crops: Pixels) -> Tensor:
        parts = (crops[at : at + JUDGING_BATCH] for at in range(0, len(crops), JUDGING_BATCH))
        network, inputs = network.to(DEVICE), map_ordered(self.inputs, parts)
        return torch.cat([network(each.to(DEVICE)).cpu() for each in inputs])

    def targets(self, faces: LabelledFaces) -> Tensor:
        totals = faces.votes.sum(axis=1, keepdims=True)
        weights = self.vote_weight * (totals > 0)
        labelled = np.eye(len(LABELS))[faces.labels]
        mixed = (1 - weights) * labelled + weights * faces.votes / np.maximum(totals, 1)
        return torch.from_numpy(mixed).float()

    @cached_property
    def _trunk(self) -> Network:
        return self.runtime.load(SFACE_TRUNK)
