"""SFace's frontal mapping, which pulls a turned face's vector to its person's frontal one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from mien.core.arrays import Floats, Integers, unit
from mien.core.errors import DatasetError
from mien.embedding.frontal import gate
from mien.evaluation.splits import Split
from mien.training.export import to_onnx
from mien.training.loop import DEVICE, Batch
from mien.training.nets.layers import silenced
from mien.training.recipes.embedder import EmbedderRecipe

FRONTAL_DEGREES, TURNED_DEGREES = 15, 30
FEWEST_TURNED = 10


@dataclass(kw_only=True)
class Frontal(EmbedderRecipe[nn.Module]):
    epochs: int = 20
    batch_size: int = 64
    learning_rate: float = 1e-3
    hidden: int = 128

    def network(self) -> nn.Module:
        return nn.Sequential(
            nn.Flatten(),
            nn.Linear(self.dimensions, self.hidden),
            nn.Mish(),
            silenced(nn.Linear(self.hidden, self.dimensions)),
        )

    def optimiser(self, network: nn.Module) -> torch.optim.Optimizer:
        return torch.optim.AdamW(network.parameters(), weight_decay=1)

    def rate(self, epoch: float) -> float:
        return self.learning_rate

    def plan(self, random: np.random.Generator) -> Sequence[Any]:
        return self.in_batches(random.permutation(self._turned(Split.TRAINING)))

    def batch(self, planned: Any, random: np.random.Generator) -> Batch:
        return self._pairs(planned)

    def loss(self, network: nn.Module, batch: Batch) -> Tensor:
        vectors, gates, frontals = batch
        mapped = vectors + gates[:, None] * network(vectors)
        return 1 - functional.cosine_similarity(mapped, frontals).mean()

    @torch.no_grad()
    def validate(self, network: nn.Module) -> float:
        """How alike a turned face and its frontal view then are."""
        pairs = [each.to(DEVICE) for each in self._pairs(self._turned(Split.VALIDATION))]
        return 1 - self.loss(network, pairs).item()

    def export(self, network: nn.Module) -> bytes:
        return to_onnx(network, torch.tensor(self.sface_vectors[:4, :, None, None]))

    def _pairs(self, rows: Integers) -> Batch:
        owners, yaws = self.faces.owners[rows], self.faces.yaws[rows]
        parts = self.sface_vectors[rows], gate(yaws), self._frontals[owners]
        return [torch.from_numpy(part) for part in parts]

    def _turned(self, split: Split) -> Integers:
        rows = self.faces.rows(split)
        has_frontal = self._frontals[self.faces.owners[rows]].any(axis=1)
        turned: Integers = rows[has_frontal & (abs(self.faces.yaws[rows]) > TURNED_DEGREES)]
        if len(turned) < FEWEST_TURNED:
            raise DatasetError(
                f"the {split.name.lower()} people have {len(turned)} side views beside a frontal "
                f"one; it takes {FEWEST_TURNED}"
            )
        return turned

    @cached_property
    def _frontals(self) -> Floats:
        """By owner; zeros for one with no frontal photo."""
        sums = np.zeros((self.faces.owners.max() + 1, self.dimensions), np.float32)
        frontal = abs(self.faces.yaws) < FRONTAL_DEGREES
        np.add.at(sums, self.faces.owners[frontal], self.sface_vectors[frontal])
        return unit(sums)
