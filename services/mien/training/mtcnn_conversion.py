"""From MTCNN's usual torch files to ONNX: RGB 0..255 in, and one array out.

Its channels are the logit of a face, the box's four shifts, and for O-Net the ten landmarks.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
import torch

from mien.core.arrays import Floats
from mien.core.errors import ModelError
from mien.core.settings import Settings
from mien.media.sources import visible_entries
from mien.models.cache import cached_path, keep
from mien.models.graph import Graph
from mien.models.registry import MTCNN

MAX_BYTES = 2**24


class _Layout(NamedTuple):
    side: int
    layers: Mapping[str, int]
    """Each with the size of the pooling after it, or 0."""
    heads: tuple[str, ...]
    outputs: int


_LAYOUTS = {
    "pnet.pt": _Layout(12, {"conv1": 2, "conv2": 0, "conv3": 0}, ("conv4_1", "conv4_2"), 5),
    "rnet.pt": _Layout(
        24, {"conv1": 3, "conv2": 3, "conv3": 0, "dense4": 0}, ("dense5_1", "dense5_2"), 5
    ),
    "onet.pt": _Layout(
        48,
        {"conv1": 3, "conv2": 3, "conv3": 2, "conv4": 0, "dense5": 0},
        ("dense6_1", "dense6_2", "dense6_3"),
        15,
    ),
}


def convert_mtcnn(folder: Path, settings: Settings) -> list[Path]:
    """Put all three in the cache, or none, and give their paths."""
    files = {path.name.lower(): path for path in visible_entries(folder)}
    if missing := [spec.source for spec in MTCNN if spec.source not in files]:
        raise ModelError(f"{folder}: MTCNN needs {', '.join(missing)} here too")
    models = {cached_path(spec, settings): _converted(files[spec.source]) for spec in MTCNN}
    for target, model in models.items():
        keep(model.SerializeToString(), target)
    return list(models)


def _converted(path: Path) -> onnx.ModelProto:
    if path.stat().st_size > MAX_BYTES:
        raise ModelError(f"{path}: far larger than a network of MTCNN's")
    layout = _LAYOUTS[path.name.lower()]
    try:
        saved = torch.load(path, "cpu", weights_only=True)
        graph = _graph_of({name: each.float().numpy() for name, each in saved.items()}, layout)
        one_window = graph.to_model([1, 3, layout.side, layout.side], [1, layout.outputs, 1, 1])
        onnx.checker.check_model(one_window, full_check=True)
    except Exception as error:  # torch's and onnx's errors share no base class
        raise ModelError(
            f"{path}: not that network's state dict, as facenet-pytorch has it"
        ) from error
    return graph.to_model(
        ["batch", 3, "height", "width"], ["batch", layout.outputs, "row", "column"]
    )


def _graph_of(weights: Mapping[str, Floats], layout: _Layout) -> Graph:
    graph, channels = Graph(), 3

    def convolve(source: str, name: str, kernel: Floats, bias: Floats) -> str:
        parts = graph.constant(f"{name}/kernel", kernel), graph.constant(f"{name}/bias", bias)
        return graph.add("Conv", [source, *parts], name)

    flow = graph.input
    for layer, pooling in layout.layers.items():
        kernel, bias = _as_kernel(weights[f"{layer}.weight"], channels), weights[f"{layer}.bias"]
        if flow == graph.input:  # it was trained on (pixels - 127.5) / 128
            kernel, bias = kernel / 128, bias - kernel.sum(axis=(1, 2, 3)) * (127.5 / 128)
        slopes = graph.constant(
            f"{layer}/slopes", weights[f"prelu{layer[-1]}.weight"][:, None, None]
        )
        flow = graph.add("PRelu", [convolve(flow, layer, kernel, bias), slopes], f"{layer}/bent")
        if pooling:
            window = {"kernel_shape": [pooling] * 2, "strides": [2, 2], "ceil_mode": 1}
            flow = graph.add("MaxPool", [flow], f"{layer}/pooled", **window)
        channels = len(bias)
    kernel, bias = (
        _as_one_head([weights[f"{head}.{part}"] for head in layout.heads])
        for part in ("weight", "bias")
    )
    graph.outputs = [convolve(flow, "heads", _as_kernel(kernel, channels), bias)]
    graph.rewrite_prelu()
    return graph


def _as_kernel(weights: Floats, channels: int) -> Floats:
    """A dense layer is a convolution as large as its input, which it reads column by column."""
    if weights.ndim == 4:
        return weights
    side = round((weights.shape[1] / channels) ** 0.5)
    return weights.reshape(-1, side, side, channels).transpose(0, 3, 2, 1)


def _as_one_head(heads: list[Floats]) -> Floats:
    """The first is a softmax of two, which is a sigmoid of their difference."""
    return np.concatenate([np.diff(heads[0], axis=0), *heads[1:]])
