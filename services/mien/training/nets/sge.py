"""Nine convolutions with spatial group-wise enhancement (Li, Hu and Yang, 2019)."""

import torch
from torch import Tensor, nn

from mien.training.nets.expression_net import ExpressionNet
from mien.training.nets.layers import Centred

SIDE = 56
WIDTHS = 64, 128, 64
ADAPTATION_WIDTH = 64
GROUPS = 32
EPSILON = 1e-5


class SpatialGroupEnhance(nn.Module):
    """In each group of channels, strengthens the positions that resemble the group's mean."""

    def __init__(self, groups: int = GROUPS) -> None:
        super().__init__()
        self.scale = nn.Parameter(torch.zeros(groups, 1, 1))
        self.shift = nn.Parameter(torch.ones(groups, 1, 1))

    def forward(self, features: Tensor) -> Tensor:
        _, channels, height, width = features.shape
        grouped = features.reshape(-1, len(self.scale), channels // len(self.scale), height * width)
        likeness = (grouped * grouped.mean(3, keepdim=True)).sum(2, keepdim=True)
        likeness = likeness - likeness.mean(3, keepdim=True)
        # The epsilon is under the root, or a flat map's gradient would be infinite.
        likeness = likeness / (likeness.square().mean(3, keepdim=True) + EPSILON).sqrt()
        return (grouped * torch.sigmoid(self.scale * likeness + self.shift)).reshape(features.shape)


def sge_net() -> ExpressionNet:
    layers: list[nn.Module] = [Centred(), nn.Upsample(SIDE, mode="bilinear")]
    for inputs, width in zip((1, *WIDTHS), WIDTHS, strict=False):
        pair = _Shortcut(_convolution(width, width), _convolution(width, width))
        layers += [_convolution(inputs, width), _pool(), pair, _pool()]
    layers += [nn.Flatten(), nn.Linear(WIDTHS[-1], ADAPTATION_WIDTH)]
    return ExpressionNet(nn.Sequential(*layers), ADAPTATION_WIDTH)


class _Shortcut(nn.Module):
    def __init__(self, *layers: nn.Module) -> None:
        super().__init__()
        self.spanned = nn.Sequential(*layers)

    def forward(self, features: Tensor) -> Tensor:
        summed: Tensor = features + self.spanned(features)
        return summed


def _convolution(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 5, padding=2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ELU(),
        SpatialGroupEnhance(),
    )


def _pool() -> nn.Module:
    return nn.MaxPool2d(3, 2, padding=1)
