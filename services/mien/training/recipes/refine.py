"""More training for a finished model, on a few fixed views of each labelled face.

Most of an epoch's work is the trunk's. With the views fixed, that is done once and kept on disk.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from mien.core.arrays import Pixels
from mien.core.concurrency import map_ordered
from mien.core.spooling import spooled
from mien.training.augmentation import varied
from mien.training.loop import Batch
from mien.training.muon import Muon
from mien.training.nets.expression_net import ExpressionNet
from mien.training.recipes.onward import Onward
from mien.training.schedules import warm_cosine


@dataclass(kw_only=True)
class Refine(Onward):
    epochs: int = 12
    batch_size: int = 128
    learning_rate: float = 1.5e-3
    vote_weight: float = 0.15

    def optimiser(self, network: ExpressionNet) -> torch.optim.Optimizer:
        return Muon(network, weight_decay=0.1)

    def rate(self, epoch: float) -> float:
        return self.learning_rate * warm_cosine(epoch, self.epochs)

    def plan(self, random: np.random.Generator) -> Sequence[Any]:
        views = random.integers(self._views.shape[1], size=len(self.training))
        return [(rows, views[rows]) for rows in super().plan(random)]

    def batch(self, planned: Any, random: np.random.Generator) -> Batch:
        inputs = torch.from_numpy(self._views[planned]).float().permute(0, 3, 1, 2)
        return inputs, self.targets(self.training[planned[0]])

    @cached_property
    def _views(self) -> NDArray[np.float16]:
        """(face, view, row, column, channel)"""
        views = map_ordered(self._views_of, enumerate(self.training.crops))
        return spooled((each[None] for each in views), self.scratch)

    def _views_of(self, numbered: tuple[int, Pixels]) -> NDArray[np.float16]:
        row, crop = numbered
        views = [crop, crop[:, ::-1].copy(), varied(crop, np.random.default_rng(row))]
        return self.inputs(views).permute(0, 2, 3, 1).half().contiguous().numpy()
