"""Attention blocks. Each starts out passing its input on unchanged, as a trained trunk needs."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from mien.training.nets.layers import silenced

REDUCTION = 16
CBAM_HIDDEN = 1204, 512


class Cbam(nn.Module):
    """Channel attention, then spatial (Woo et al., 2018). Its gates run from 0 to 2."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.channel = _perceptron(channels, *CBAM_HIDDEN, channels)
        self.spatial = silenced(nn.Conv2d(2, 1, 3, padding=1))

    def forward(self, features: Tensor) -> Tensor:
        pooled = torch.stack([features.mean((2, 3)), features.amax((2, 3))])
        features = features * (2 * self.channel(pooled).sum(0).sigmoid()[..., None, None])
        maps = torch.stack([features.mean(1), features.amax(1)], dim=1)
        weighted: Tensor = features * (2 * self.spatial(maps).sigmoid())
        return weighted


class SqueezeExcitation(nn.Module):
    """Hu et al., 2018."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.channel = _perceptron(channels, channels // REDUCTION, channels)

    def forward(self, features: Tensor) -> Tensor:
        gates: Tensor = 2 * self.channel(features.mean((2, 3))).sigmoid()
        return features * gates[..., None, None]


class GlobalContext(nn.Module):
    """Cao et al., 2019."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        narrow = channels // REDUCTION
        self.pooling = nn.Conv2d(channels, 1, 1)
        self.transform = nn.Sequential(
            nn.Linear(channels, narrow),
            nn.LayerNorm(narrow),
            nn.ReLU(),
            silenced(nn.Linear(narrow, channels)),
        )

    def forward(self, features: Tensor) -> Tensor:
        weights = self.pooling(features).flatten(2).softmax(dim=2)
        context: Tensor = self.transform((features.flatten(2) * weights).sum(2))
        return features + context[..., None, None]


ATTENTION = {"cbam": Cbam, "se": SqueezeExcitation, "gc": GlobalContext, "none": nn.Identity}


def _perceptron(*widths: int) -> nn.Module:
    hidden = [part for pair in pairwise(widths[:-1]) for part in (nn.Linear(*pair), nn.ReLU())]
    return nn.Sequential(*hidden, silenced(nn.Linear(widths[-2], widths[-1])))
