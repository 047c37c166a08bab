"""A small network on the embedder's frozen trunk, which already knows much about faces."""

from torch import nn

from mien.training.nets.expression_net import ExpressionNet

TRUNK_CHANNELS = 512  # on a 12x12 grid
WIDTH = 64


def trunk_head() -> ExpressionNet:
    features = nn.Sequential(
        _convolution(TRUNK_CHANNELS, 192, kernel=1, stride=1),
        nn.Dropout2d(0.1),
        _convolution(192, 256, kernel=3, stride=2),
        nn.Dropout2d(0.1),
        _convolution(256, 192, kernel=3, stride=2),
        nn.Flatten(),
        nn.Dropout(0.3),
        nn.Linear(192 * 3 * 3, WIDTH, bias=False),
        nn.BatchNorm1d(WIDTH),
    )
    return ExpressionNet(features, WIDTH)


def _convolution(inputs: int, outputs: int, kernel: int, stride: int) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )
