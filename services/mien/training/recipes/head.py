"""A head on the embedder's frozen trunk."""

from dataclasses import dataclass

import torch

from mien.training.nets.expression_net import ExpressionNet
from mien.training.nets.trunk_head import trunk_head
from mien.training.recipes.expression import ExpressionRecipe
from mien.training.schedules import warm_cosine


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
        return self.learning_rate * warm_cosine(epoch, self.epochs)
