"""Muon (Jordan et al., 2024) for convolutions. torch's takes only matrices, and needs bfloat16."""

from typing import Any

import torch
from torch import Tensor, nn

MOMENTUM = 0.9
STRIDE = 10  # a kernel's rate, as a multiple of AdamW's
ROUNDS = 4
QUINTIC = 3.4445, -4.775, 2.0315


class Muon(torch.optim.AdamW):
    """Moves each kernel equally far in all of its gradient's directions, and the rest by AdamW."""

    def __init__(self, network: nn.Module, weight_decay: float) -> None:
        super().__init__(network.parameters(), weight_decay=weight_decay)

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        for kernel in (each for each in group["params"] if each.dim() == 4):
            gradient, kernel.grad = kernel.grad, None  # so that AdamW passes over it
            fresh = {"step": torch.zeros(()), "momentum": torch.zeros_like(kernel)}
            momentum = self.state.setdefault(kernel, fresh)["momentum"].lerp_(
                gradient, 1 - MOMENTUM
            )
            direction = orthogonalised(gradient.lerp(momentum, MOMENTUM).flatten(1))
            kernel.mul_(1 - group["lr"] * group["weight_decay"])
            kernel.sub_(direction.view(kernel.shape), alpha=STRIDE * group["lr"])
        return super().step(closure)


def orthogonalised(matrix: Tensor) -> Tensor:
    """With its singular values brought near to one, by the Newton-Schulz iteration."""
    matrix = matrix / (matrix.square().sum().sqrt() + 1e-7)
    linear, cubic, quintic = QUINTIC
    for _ in range(ROUNDS):
        square = matrix @ matrix.T
        matrix = linear * matrix + (cubic * square + quintic * square @ square) @ matrix
    return matrix
