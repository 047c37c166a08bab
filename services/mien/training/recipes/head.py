"""The recipe of the shipped model: a head on the embedder's frozen trunk."""

import math
from dataclasses import dataclass

import torch

from mien.training.nets.expression_net import ExpressionNet
from mien.training.nets.trunk_head import trunk_head
from mien.training.recipes.expression import ExpressionRecipe

WARM_UP_EPOCHS = 0.5


@dataclass(kw_only=True)
class Head(ExpressionRecipe):
    epochs: int = 12
    batch_size: int = 64
    learning_rate: float = 2e-3
    vote_weight: float = 0.3

    on_trunk = True

    def network(self) -> ExpressionNet:
        return trunk_head()

    def optimiser(self, network: ExpressionNet) -> torch.optim.Optimizer:
        return torch.optim.AdamW(network.parameters(), weight_decay=0.1, fused=True)

    def rate(self, epoch: float) -> float:
        fading = (1 + math.cos(math.pi * epoch / self.epochs)) / 2
        return self.learning_rate * min(0.05 + epoch / WARM_UP_EPOCHS, fading)
