"""M-DenseNet: a 52-layer DenseNet-BC (Huang et al., 2017) for 48x48 grey faces."""

import torch
from torch import Tensor, nn

from mien.training.nets.expression_net import ExpressionNet
from mien.training.nets.layers import Centred

BLOCKS, LAYERS_PER_BLOCK = 3, 8
GROWTH, BOTTLENECK = 12, 48
DROPOUT = 0.2


def m_densenet(stem_stride: int) -> ExpressionNet:
    width = 2 * GROWTH
    layers: list[nn.Module] = [Centred(), nn.Conv2d(1, width, 3, stem_stride, 1, bias=False)]
    for block in range(BLOCKS):
        if block:
            layers += [_convolution(width, width // 2, 1), nn.AvgPool2d(2)]
            width //= 2
        layers += [_DenseLayer(width + GROWTH * depth) for depth in range(LAYERS_PER_BLOCK)]
        width += GROWTH * LAYERS_PER_BLOCK
    layers += [nn.BatchNorm2d(width), nn.ReLU(), nn.AdaptiveAvgPool2d(1), nn.Flatten()]
    return ExpressionNet(nn.Sequential(*layers), width)


class _DenseLayer(nn.Module):
    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.new = nn.Sequential(
            _convolution(inputs, BOTTLENECK, 1),
            _convolution(BOTTLENECK, GROWTH, 3),
            nn.Dropout(DROPOUT),
        )

    def forward(self, features: Tensor) -> Tensor:
        return torch.cat([features, self.new(features)], dim=1)


def _convolution(inputs: int, outputs: int, kernel: int) -> nn.Module:
    return nn.Sequential(
        nn.BatchNorm2d(inputs),
        nn.ReLU(inplace=True),
        nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, bias=False),
    )
