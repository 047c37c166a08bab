"""A small network that learns to give SFace's vectors."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from mien.evaluation.held_out import through_a_poor_camera
from mien.training.augmentation import varied
from mien.training.loop import Batch
from mien.training.recipes.embedder import EmbedderRecipe
from mien.training.recipes.identity import MOBILE_NETS
from mien.training.schedules import warm_cosine

POOR_SHARE = 0.2


@dataclass(kw_only=True)
class Distil(EmbedderRecipe[nn.Module]):
    epochs: int = 50
    batch_size: int = 64
    learning_rate: float = 5e-3
    net: Literal["fnet", "mobilefacenet"] = "fnet"

    bfloat16 = True

    def network(self) -> nn.Module:
        return MOBILE_NETS[self.net]()

    def optimiser(self, network: nn.Module) -> torch.optim.Optimizer:
        return torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)

    def rate(self, epoch: float) -> float:
        return self.learning_rate * warm_cosine(epoch, self.epochs)

    def plan(self, random: np.random.Generator) -> list[Any]:
        return [(rows, self.sface_vectors) for rows in super().plan(random)]

    def batch(self, planned: Any, random: np.random.Generator) -> Batch:
        """The teacher saw each photo as it is, so the pupil learns to look past the changes."""
        rows, targets = planned
        crops = [
            through_a_poor_camera(crop, random) if random.random() < POOR_SHARE else crop
            for crop in (varied(each, random) for each in self.faces.crops[rows])
        ]
        return self.inputs(crops), torch.from_numpy(targets[rows])

    def loss(self, network: nn.Module, batch: Batch) -> Tensor:
        inputs, targets = batch
        return 1 - functional.cosine_similarity(network(inputs), targets).mean()
