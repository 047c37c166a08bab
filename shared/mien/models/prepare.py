"""From a published weight file to the graph that Mien runs: RGB 0..255 in, one array out."""

from pathlib import Path

import numpy as np
import onnx

from mien.models.graph import Graph
from mien.models.registry import EmbedderSpec, ModelSpec


def prepare(spec: ModelSpec, published: Path) -> onnx.ModelProto:
    graph = Graph(published)
    graph.fold_quantised_weights()
    return _prepare_embedder(graph) if isinstance(spec, EmbedderSpec) else _prepare_yunet(graph)


def _prepare_yunet(graph: Graph) -> onnx.ModelProto:
    """Free the size, and give 16 rows with a column for each anchor.

    The rows are the logits of class and object, the box (4) and the landmarks (10).
    """
    stem = graph.reader_of(graph.input).input[1]
    graph.constant(stem, graph.weights[stem][:, ::-1].copy())  # it was trained on BGR
    flat = graph.constant("flat", np.array([0, 0, -1]))  # 0 keeps a dimension
    levels = [
        graph.add("Reshape", [_fuse_heads(graph, stride), flat], f"anchors_{stride}")
        for stride in (8, 16, 32)
    ]
    graph.outputs = [graph.add("Concat", levels, "anchors", axis=2)]
    return graph.to_model(["batch", 3, "height", "width"], ["batch", 16, "anchor"])


def _fuse_heads(graph: Graph, stride: int) -> str:
    """Four heads read each level through two thin convolutions. Two wide ones do the same."""
    spatial = [graph.last_convolution(f"{head}_{stride}") for head in ("cls", "obj", "bbox", "kps")]
    pointwise = [graph.last_convolution(node.input[0]) for node in spatial]
    mixed = graph.stack(pointwise, pointwise[0].input[0], f"mixed_{stride}")
    return graph.stack(spatial, mixed, f"heads_{stride}", group=16, pads=[1, 1, 1, 1])


def prepare_trunk(prepared_embedder: Path, last_layer: str) -> onnx.ModelProto:
    """Take grey 48x48 faces, and show them to the embedder at the size that it knows."""
    graph = Graph(prepared_embedder)
    layers, graph.nodes = graph.nodes, []
    zoom = graph.constant("zoom", np.array([1, 1, 2, 2], np.float32))
    enlarged = graph.add("Resize", ["faces", "", zoom], "enlarged", mode="linear")
    graph.add("Concat", [enlarged] * 3, graph.input, axis=1)
    graph.nodes += layers
    graph.input, graph.outputs = "faces", [last_layer]
    return graph.to_model(["batch", 1, 48, 48], ["batch", "channel", "row", "column"])


def _prepare_embedder(graph: Graph) -> onnx.ModelProto:
    graph.rewrite_prelu()
    return graph.to_model(["batch", 3, 112, 112], ["batch", "feature"])
