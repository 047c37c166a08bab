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
    """Free the size, and give one row for each anchor: class, object, box (4), landmarks (10)."""
    stem = graph.reader_of(graph.input).input[1]
    graph.constant(stem, graph.weights[stem][:, ::-1].copy())  # it was trained on BGR
    for shape in {node.input[1] for node in graph.nodes if node.op_type == "Reshape"}:
        graph.constant(shape, np.array([0, *graph.weights[shape][1:]]))  # 0 keeps the batch
    levels = [
        graph.add(
            "Concat",
            [f"{head}_{stride}" for head in ("cls", "obj", "bbox", "kps")],
            f"anchors_{stride}",
            axis=2,
        )
        for stride in (8, 16, 32)
    ]
    graph.outputs = [graph.add("Concat", levels, "anchors", axis=1)]
    return graph.to_model(["batch", 3, "height", "width"], ["batch", "anchor", 16])


def _prepare_embedder(graph: Graph) -> onnx.ModelProto:
    graph.rewrite_prelu()
    return graph.to_model(["batch", 3, 112, 112], ["batch", "feature"])
