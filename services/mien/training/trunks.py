"""The frozen convolutions that a Siamese network is built on, and the layers that follow each."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from mien.core.errors import ModelError
from mien.core.faces import CROP_SIDE
from mien.core.settings import Settings
from mien.models.cache import prepared_model
from mien.models.files import check_size
from mien.models.graph import Graph
from mien.models.registry import SFACE
from mien.training.export import to_onnx
from mien.training.nets import inception
from mien.training.nets.layers import Centred

DIMENSIONS = 128
INCEPTION_FILES = "20180402-114759-vggface2.pt", "20180408-102900-casia-webface.pt"
INCEPTION_SIDE = 160


class Trunk(NamedTuple):
    onnx: bytes
    """From a crop to feature maps."""
    channels: int
    ending: nn.Module
    """From feature maps to a vector; not yet trained."""


def sface_trunk(settings: Settings) -> Trunk:
    """SFace's own projection stands in for pooling, so that training starts from SFace itself."""
    graph = Graph(prepared_model(SFACE, settings))
    linear = nn.Linear(DIMENSIONS, DIMENSIONS)
    nn.init.eye_(linear.weight)
    with torch.no_grad():
        assert SFACE.mean_face
        linear.bias.copy_(-torch.from_numpy(np.loadtxt(SFACE.mean_face).ravel()))
    ending = nn.Sequential(_SfaceProjection(graph), linear)
    graph.outputs, channels = ["bn1"], len(graph.weights["bn1_gamma"])
    model = graph.to_model(["batch", 3, CROP_SIDE, CROP_SIDE], ["batch", channels, 7, 7])
    return Trunk(model.SerializeToString(), channels, ending)


def inception_trunk(settings: Settings) -> Trunk:
    path, convolutions = inception_file(settings), inception.inception_resnet_v1()
    check_size(path)
    try:
        saved = torch.load(path, "cpu", weights_only=True)
        convolutions.load_state_dict({name: saved[name] for name in convolutions.state_dict()})
    except Exception as error:  # torch's errors share no base class
        raise ModelError(f"{path}: not Inception-ResNet-v1, as facenet-pytorch has it") from error
    whole = nn.Sequential(Centred(), nn.Upsample(INCEPTION_SIDE, mode="bilinear"), convolutions)
    ending = nn.Sequential(
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Dropout(0.5),
        nn.Linear(inception.CHANNELS, DIMENSIONS),
    )
    sample = torch.full((2, 3, CROP_SIDE, CROP_SIDE), 128.0)
    return Trunk(to_onnx(whole, sample), inception.CHANNELS, ending)


def inception_file(settings: Settings) -> Path:
    for name in INCEPTION_FILES:
        if settings.models and (path := settings.models / name).is_file():
            return path
    raise ModelError(f"that trunk needs {' or '.join(INCEPTION_FILES)} in the --models folder")


TRUNKS = {"sface": sface_trunk, "inception": inception_trunk}


class _SfaceProjection(nn.Module):
    """Its dense layer and last batch normalisation in one, and then a unit vector."""

    weight: Tensor
    bias: Tensor

    def __init__(self, graph: Graph) -> None:
        super().__init__()
        dense, normalisation = graph.nodes[-2:]
        weight, bias = (graph.weights[name] for name in dense.input[1:])
        gain, shift, mean, variance = (graph.weights[name] for name in normalisation.input[1:])
        scale = gain / np.sqrt(variance + 2e-5)
        folded = {"weight": weight * scale[:, None], "bias": (bias - mean) * scale + shift}
        for name, values in folded.items():  # frozen, so a checkpoint need not hold them
            self.register_buffer(name, torch.from_numpy(values), persistent=False)

    def forward(self, features: Tensor) -> Tensor:
        return functional.normalize(functional.linear(features.flatten(1), self.weight, self.bias))
