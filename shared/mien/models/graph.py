"""Rewrites of an ONNX graph that keep its answers and make it portable and fast."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, external_data_helper, helper, numpy_helper

OPSET = 21  # as in the published files
IR_VERSION = 10  # the first that allows it


def _blank() -> onnx.ModelProto:
    images = helper.make_tensor_value_info("images", TensorProto.FLOAT, None)
    graph = helper.make_graph([], "blank", [images], [])
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", OPSET)])


class Graph:
    """A model taken apart into a list of nodes and named arrays, which are easy to edit."""

    def __init__(self, path: Path | None = None) -> None:
        """Without a path, it has an input and nothing else."""
        model = onnx.load_from_string(path.read_bytes()) if path else _blank()
        self.nodes: list[NodeProto] = list(model.graph.node)
        if any(map(external_data_helper.uses_external_data, model.graph.initializer)):
            raise LookupError("its weights are in other files")
        self.weights = {each.name: numpy_helper.to_array(each) for each in model.graph.initializer}
        inputs = [each.name for each in model.graph.input]  # old files list their weights too
        self.input: str = next(name for name in inputs if name not in self.weights)
        self.outputs: list[str] = [each.name for each in model.graph.output]
        self._opsets = model.opset_import

    def add(self, operator: str, inputs: Sequence[str], output: str, **attributes: Any) -> str:
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def constant(self, name: str, value: NDArray[Any]) -> str:
        self.weights[name] = value
        return name

    def reader_of(self, tensor: str) -> NodeProto:
        return next(node for node in self.nodes if tensor in node.input)

    def last_convolution(self, tensor: str) -> NodeProto:
        """The convolution nearest upstream of a tensor."""
        node = next(node for node in self.nodes if tensor in node.output)
        return node if node.op_type == "Conv" else self.last_convolution(node.input[0])

    def stack(
        self, convolutions: Sequence[NodeProto], source: str, output: str, **attributes: Any
    ) -> str:
        """Add one convolution with the output channels of several."""
        kernel, bias = (
            self.constant(
                f"{output}/{part}",
                np.concatenate([self.weights[node.input[part]] for node in convolutions]),
            )
            for part in (1, 2)
        )
        return self.add("Conv", [source, kernel, bias], output, **attributes)

    def fold_quantised_weights(self) -> None:
        """Expand block-quantised weights to plain floats: few runtimes take them as published."""
        nodes, self.nodes = self.nodes, []
        for node in nodes:
            if node.op_type == "DequantizeLinear":
                self.constant(node.output[0], self._dequantise(node))
            elif node.op_type == "Reshape" and node.input[0] in self.weights:
                values, shape = (self.weights[name] for name in node.input)
                self.constant(node.output[0], values.reshape(shape))
            else:
                self.nodes.append(node)

    def rewrite_prelu(self) -> None:
        """Write each PReLU as `a*x + (1-a)*relu(x)`, in 1x1 depthwise convolutions.

        onnxruntime has no PReLU for its blocked memory layout, and would convert every
        activation out of that layout and back.
        """
        nodes, self.nodes = self.nodes, []
        for node in nodes:
            if not self._is_prelu_by_channel(node):
                self.nodes.append(node)
                continue
            (source, slopes), (output,) = node.input, node.output
            slope = self.weights[slopes].reshape(-1, 1, 1, 1)
            if (slope <= 1).all():  # then the ReLU may come last, and fuses with the convolution
                scaled = self._scale(source, 1 - slope, f"{output}/scaled")
                bend = self.add("Relu", [scaled], f"{output}/bend")
            else:
                positive = self.add("Relu", [source], f"{output}/positive")
                bend = self._scale(positive, 1 - slope, f"{output}/bend")
            self.add("Add", [self._scale(source, slope, f"{output}/line"), bend], output)

    def to_model(self, shape: Sequence[int | str], outputs: Sequence[int | str]) -> onnx.ModelProto:
        """Assemble a model with the given input and output shapes. A name is a free dimension."""
        used, needed = set(self.outputs), []
        for node in reversed(self.nodes):
            if used.intersection(node.output):
                used.update(node.input)
                needed.append(node)
        graph = helper.make_graph(
            needed[::-1],
            "prepared",
            [helper.make_tensor_value_info(self.input, TensorProto.FLOAT, shape)],
            [helper.make_tensor_value_info(n, TensorProto.FLOAT, outputs) for n in self.outputs],
            [numpy_helper.from_array(w, name) for name, w in self.weights.items() if name in used],
        )
        return helper.make_model(graph, opset_imports=self._opsets, ir_version=IR_VERSION)

    def _is_prelu_by_channel(self, node: NodeProto) -> bool:
        if node.op_type != "PRelu" or node.input[1] not in self.weights:
            return False
        slopes = self.weights[node.input[1]]
        return slopes.size > 1 and slopes.shape[-3:] == (slopes.size, 1, 1)

    def _scale(self, source: str, factors: NDArray[Any], output: str) -> str:
        weights = self.constant(f"{output}/factors", factors)
        return self.add("Conv", [source, weights], output, group=len(factors), kernel_shape=[1, 1])

    def _dequantise(self, node: NodeProto) -> NDArray[Any]:
        levels, scales, zeros = (self.weights[name] for name in node.input)
        if scales.size > 1:
            axis = helper.get_node_attr_value(node, "axis")
            blocks = np.arange(levels.shape[axis]) // helper.get_node_attr_value(node, "block_size")
            scales, zeros = scales.take(blocks, axis), zeros.take(blocks, axis)
        return np.asarray((levels.astype(np.float32) - zeros) * scales)
