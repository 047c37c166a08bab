"""ResNets (He et al., 2016) for 112x112 faces. `width` is the first stage's, 64 as published."""

from collections.abc import Callable, Sequence

from torch import nn

from mien.training.nets.layers import Centred, Residual, normalised, rectified

DIMENSIONS = 512
BLOCKS = {18: (2, 2, 2, 2), 34: (3, 4, 6, 3), 50: (3, 4, 6, 3)}

_Branch = Callable[[int, int, int], list[nn.Module]]


def resnet(depth: int, width: int) -> nn.Module:
    branch, growth = (_bottleneck, 4) if depth == 50 else (_basic, 1)
    stem = rectified(3, width, 7, 2), nn.MaxPool2d(3, 2, 1)
    stages = _stages(branch, BLOCKS[depth], width, growth, first_stride=1)
    return nn.Sequential(Centred(), *stem, *stages, *_embedding(8 * width * growth, side=4))


def resnet34_new(width: int) -> nn.Module:
    """A 3x3 stem at full size, no max-pool, and each block begins with batch normalisation."""

    def branch(inputs: int, outputs: int, stride: int) -> list[nn.Module]:
        return [nn.BatchNorm2d(inputs), *_basic(inputs, outputs, stride)]

    stages = _stages(branch, BLOCKS[34], width, growth=1, first_stride=2)
    return nn.Sequential(Centred(), rectified(3, width, 3), *stages, *_embedding(8 * width, side=7))


def _stages(
    branch: _Branch, blocks: Sequence[int], width: int, growth: int, first_stride: int
) -> list[nn.Module]:
    layers: list[nn.Module] = []
    inputs = width
    for stage, count in enumerate(blocks):
        outputs = width * growth << stage
        for stride in (2 if stage else first_stride, *[1] * (count - 1)):
            fits = stride == 1 and inputs == outputs
            shortcut = None if fits else normalised(inputs, outputs, 1, stride)
            layers += [Residual(*branch(inputs, outputs, stride), shortcut=shortcut), nn.ReLU()]
            inputs = outputs
    return layers


def _basic(inputs: int, outputs: int, stride: int) -> list[nn.Module]:
    return [rectified(inputs, outputs, 3, stride), normalised(outputs, outputs, 3)]


def _bottleneck(inputs: int, outputs: int, stride: int) -> list[nn.Module]:
    narrow = outputs // 4
    return [
        rectified(inputs, narrow, 1),
        rectified(narrow, narrow, 3, stride),
        normalised(narrow, outputs, 1),
    ]


def _embedding(channels: int, side: int) -> list[nn.Module]:
    """ArcFace's ending, which keeps where on the face a feature lies."""
    return [
        nn.BatchNorm2d(channels),
        nn.Dropout(0.4),
        nn.Flatten(),
        nn.Linear(channels * side * side, DIMENSIONS, bias=False),
        nn.BatchNorm1d(DIMENSIONS, affine=False),
    ]
