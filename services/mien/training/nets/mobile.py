"""MobileFaceNet (Chen et al., 2018), and FNet, which trims it and shuffles its channels."""

from collections.abc import Sequence
from typing import NamedTuple

from torch import Tensor, nn

from mien.training.nets.layers import Centred, Residual, normalised, rectified

DIMENSIONS = 128
LAST_SIDE = 7


class _Stage(NamedTuple):
    expansion: int
    channels: int
    blocks: int
    stride: int


def mobilefacenet() -> nn.Module:
    stages = (2, 64, 5, 2), (4, 128, 1, 2), (2, 128, 6, 1), (4, 128, 1, 2), (2, 128, 2, 1)
    return _network(64, [_Stage(*each) for each in stages], 512, groups=1)


def fnet() -> nn.Module:
    """The paper's table of layers is lost, so the widths and depths are Mien's."""
    stages = (2, 32, 2, 2), (4, 64, 1, 2), (2, 64, 3, 1), (4, 128, 1, 2), (2, 128, 2, 1)
    return _network(16, [_Stage(*each) for each in stages], 256, groups=2)


class Shuffle(nn.Module):
    """Deals the groups' channels out in turn, as in ShuffleNet (Zhang et al., 2018)."""

    def __init__(self, groups: int) -> None:
        super().__init__()
        self.groups = groups

    def forward(self, features: Tensor) -> Tensor:
        by_pixel = features.permute(0, 2, 3, 1).unflatten(3, (self.groups, -1))  # type: ignore[no-untyped-call]
        shuffled: Tensor = by_pixel.transpose(3, 4).flatten(3).permute(0, 3, 1, 2)
        return shuffled


def _network(stem: int, stages: Sequence[_Stage], last: int, groups: int) -> nn.Module:
    layers = [Centred(), rectified(3, stem, 3, 2), rectified(stem, stem, 3, groups=stem)]
    width = stem
    for stage in stages:
        for block in range(stage.blocks):
            layers.append(_bottleneck(width, stage, 1 if block else stage.stride, groups))
            width = stage.channels
    return nn.Sequential(
        *layers,
        rectified(width, last, 1),
        nn.Conv2d(last, last, LAST_SIDE, groups=last, bias=False),  # in place of pooling
        nn.BatchNorm2d(last),
        normalised(last, DIMENSIONS, 1),
        nn.Flatten(),
    )


def _bottleneck(inputs: int, stage: _Stage, stride: int, groups: int) -> nn.Module:
    """A block that halves the picture mixes all channels; the others work in groups."""
    wide, groups = inputs * stage.expansion, groups if stride == 1 else 1
    layers = (
        rectified(inputs, wide, 1, groups=groups),
        rectified(wide, wide, 3, stride, groups=wide),
        normalised(wide, stage.channels, 1, groups=groups),
        Shuffle(groups) if groups > 1 else nn.Identity(),
    )
    return Residual(*layers) if stride == 1 else nn.Sequential(*layers)
