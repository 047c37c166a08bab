"""Layers that several networks use."""

import torch
from torch import Tensor, nn


class Centred(nn.Module):
    """From pixel values to the range -1 to 1."""

    def forward(self, pixels: Tensor) -> Tensor:
        return pixels / 127.5 - 1


class _FullPrecision(nn.Conv2d):
    """On a CPU, a strided depthwise convolution's gradient is ten times slower in bfloat16."""

    def forward(self, input: Tensor) -> Tensor:
        if not torch.is_autocast_enabled("cpu"):
            return super().forward(input)
        with torch.autocast("cpu", enabled=False):
            return super().forward(input.float()).to(input.dtype)


class Residual(nn.Module):
    def __init__(self, *branch: nn.Module, shortcut: nn.Module | None = None) -> None:
        super().__init__()
        self.branch = nn.Sequential(*branch)
        self.shortcut = shortcut or nn.Identity()

    def forward(self, features: Tensor) -> Tensor:
        total: Tensor = self.shortcut(features) + self.branch(features)
        return total


def normalised(
    inputs: int, outputs: int, kernel: int, stride: int = 1, groups: int = 1
) -> nn.Module:
    """A convolution and its batch normalisation."""
    kind = _FullPrecision if stride > 1 and groups > 1 else nn.Conv2d
    convolution = kind(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs))


def rectified(
    inputs: int, outputs: int, kernel: int, stride: int = 1, groups: int = 1
) -> nn.Module:
    return nn.Sequential(normalised(inputs, outputs, kernel, stride, groups), nn.ReLU(inplace=True))


def silenced(layer: nn.Module) -> nn.Module:
    """It gives zeros until it has learned, so what it is added to starts out unchanged."""
    for weights in layer.parameters():
        nn.init.zeros_(weights)
    return layer
