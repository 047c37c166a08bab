"""M-DenseNet, with its paper's settings."""

from dataclasses import dataclass
from typing import Literal

import torch

from mien.training.nets.expression_net import ExpressionNet
from mien.training.nets.m_densenet import m_densenet
from mien.training.recipes.expression import ExpressionRecipe


@dataclass(kw_only=True)
class MDenseNet(ExpressionRecipe):
    epochs: int = 100
    batch_size: int = 8
    learning_rate: float = 1e-3
    slow_from: int = 50
    """The epoch from which the rate is a tenth."""
    stem_stride: Literal[1, 2] = 1
    """The paper gives none. 2 is four times less work."""

    layer_options = ("stem_stride",)

    def network(self) -> ExpressionNet:
        return m_densenet(self.stem_stride)

    def optimiser(self, network: ExpressionNet) -> torch.optim.Optimizer:
        return torch.optim.Adam(network.parameters(), fused=True)

    def rate(self, epoch: float) -> float:
        return self.learning_rate / (10 if epoch >= self.slow_from else 1)
