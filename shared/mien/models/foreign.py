"""Someone else's ArcFace-style ONNX file, made to take RGB 0..255 like Mien's other networks."""

from pathlib import Path

import numpy as np
from google.protobuf.message import DecodeError

from mien.core.errors import ModelError
from mien.core.faces import CROP_SIDE
from mien.models.files import check_size
from mien.models.graph import Graph

_ARITHMETIC = "Add", "Sub", "Mul", "Div"


def prepare_foreign(path: Path) -> bytes:
    """A file that does not begin by scaling its pixels expects them from -1 to 1."""
    check_size(path)
    try:
        graph = Graph(path)
        first = _first_operator(graph, graph.input)
    except (DecodeError, LookupError, StopIteration, RecursionError, TypeError, ValueError):
        raise ModelError(f"{path}: not an ONNX model with all of its weights inside") from None
    if first not in _ARITHMETIC:
        layers, graph.nodes = graph.nodes, []
        middle = graph.constant("mien/middle", np.array(127.5, np.float32))
        graph.add(
            "Div", [graph.add("Sub", ["mien/rgb", middle], "mien/centred"), middle], graph.input
        )
        graph.nodes += layers
        graph.input = "mien/rgb"
    graph.outputs = graph.outputs[:1]
    graph.rewrite_prelu()
    model = graph.to_model([1, 3, CROP_SIDE, CROP_SIDE], [1, "feature"])
    prepared: bytes = model.SerializeToString()
    return prepared


def _first_operator(graph: Graph, tensor: str) -> str:
    """That changes the tensor's values."""
    node = next(node for node in graph.nodes if tensor in node.input and node.op_type != "Shape")
    if node.op_type in ("Cast", "Identity"):
        return _first_operator(graph, node.output[0])
    return str(node.op_type)
