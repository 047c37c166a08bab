"""Inception-ResNet-v1's convolutions (Szegedy et al., 2017), named as in facenet-pytorch."""

from collections import OrderedDict
from typing import TypeAlias

import torch
from torch import Tensor, nn

CHANNELS = 1792

_Kernel: TypeAlias = int | tuple[int, int]


def inception_resnet_v1() -> nn.Module:
    """From 160x160 faces, -1 to 1, to 3x3 features."""

    def block35() -> nn.Module:
        return _Block(256, 0.17, _same(256, 32, 1), _chain(256, 32, 3), _chain(256, 32, 3, 3))

    def block17() -> nn.Module:
        return _Block(896, 0.1, _same(896, 128, 1), _chain(896, 128, (1, 7), (7, 1)))

    def block8(scale: float, *, rectified: bool = True) -> nn.Module:
        branches = _same(CHANNELS, 192, 1), _chain(CHANNELS, 192, (1, 3), (3, 1))
        return _Block(CHANNELS, scale, *branches, rectified=rectified)

    layers = OrderedDict(
        conv2d_1a=_unit(3, 32, 3, 2),
        conv2d_2a=_unit(32, 32, 3),
        conv2d_2b=_same(32, 64, 3),
        maxpool_3a=nn.MaxPool2d(3, 2),
        conv2d_3b=_unit(64, 80, 1),
        conv2d_4a=_unit(80, 192, 3),
        conv2d_4b=_unit(192, 256, 3, 2),
        repeat_1=nn.Sequential(*(block35() for _ in range(5))),
        mixed_6a=_Branches(
            _unit(256, 384, 3, 2),
            _chain(256, 192, 3).append(_unit(192, 256, 3, 2)),
            nn.MaxPool2d(3, 2),
        ),
        repeat_2=nn.Sequential(*(block17() for _ in range(10))),
        mixed_7a=_Branches(
            _chain(896, 256).append(_unit(256, 384, 3, 2)),
            _chain(896, 256).append(_unit(256, 256, 3, 2)),
            _chain(896, 256, 3).append(_unit(256, 256, 3, 2)),
            nn.MaxPool2d(3, 2),
        ),
        repeat_3=nn.Sequential(*(block8(0.2) for _ in range(5))),
        block8=block8(1, rectified=False),
    )
    return nn.Sequential(layers)


class _Branches(nn.Module):
    def __init__(self, *branches: nn.Module) -> None:
        super().__init__()
        self._branches = branches
        for number, branch in enumerate(branches):
            self.add_module(f"branch{number}", branch)

    def forward(self, features: Tensor) -> Tensor:
        return torch.cat([branch(features) for branch in self._branches], dim=1)


class _Block(_Branches):
    def __init__(
        self, channels: int, scale: float, *branches: nn.Module, rectified: bool = True
    ) -> None:
        super().__init__(*branches)
        each = len(branches[0].get_parameter("bn.bias"))
        self.conv2d = nn.Conv2d(each * len(branches), channels, 1)
        self._scale, self._rectified = scale, rectified

    def forward(self, features: Tensor) -> Tensor:
        total: Tensor = features + self._scale * self.conv2d(super().forward(features))
        return total.relu() if self._rectified else total


def _chain(inputs: int, width: int, *kernels: _Kernel) -> nn.Sequential:
    return nn.Sequential(_same(inputs, width, 1), *(_same(width, width, each) for each in kernels))


def _same(inputs: int, outputs: int, kernel: _Kernel) -> nn.Module:
    return _unit(inputs, outputs, kernel, padding="same")


def _unit(
    inputs: int, outputs: int, kernel: _Kernel, stride: int = 1, padding: str = "valid"
) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, padding, bias=False)
    return nn.Sequential(
        OrderedDict(conv=convolution, bn=nn.BatchNorm2d(outputs, eps=1e-3), relu=nn.ReLU())
    )
