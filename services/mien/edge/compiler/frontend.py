"""From ONNX to a Relax function of one image, channels last, whose layers are fused."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnx
import onnxruntime
import tvm
from tvm import relax
from tvm.relax.frontend.onnx.onnx_frontend import ONNXGraphImporter

from mien.edge.compiler.layers import Layers, is_constant
from mien.edge.processors import Processor


def to_relax(onnx_model: bytes, shape: Sequence[Any], processor: Processor) -> tvm.IRModule:
    """`shape` is the input's height, width and channels. The first two may be symbolic."""
    model = _simplified(onnx_model)
    planes = model.graph.input[0].name
    model.graph.input[0].name = "image"
    model.graph.node.insert(
        0, onnx.helper.make_node("Transpose", ["image"], [planes], perm=[0, 3, 1, 2])
    )
    importer = _Importer({"image": [1, *shape]}, "float32")
    module = importer.from_onnx(model.graph, model.opset_import[0].version)
    module = relax.transform.ConvertLayout({"relax.nn.conv2d": ["NHWC", "HWIO"]})(module)
    module["main"] = _Rearranger().visit_expr(module["main"])
    passes = [
        relax.transform.CanonicalizeBindings(),
        relax.transform.DeadCodeElimination(),
        relax.transform.LegalizeOps(Layers(processor).legalizers()),
        relax.transform.AnnotateTIROpPattern(),
        relax.transform.FuseOps(2),
        relax.transform.FuseTIR(),
        relax.transform.DeadCodeElimination(),
    ]
    return tvm.transform.Sequential(passes)(module)


def _simplified(model: bytes) -> onnx.ModelProto:
    """onnxruntime folds shapes, dropout and most batch normalisation away, in standard ONNX."""
    with TemporaryDirectory() as scratch:
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = path = f"{scratch}/simplified.onnx"
        options.add_free_dimension_override_by_name("batch", 1)
        options.log_severity_level = 3
        for _ in range(2):  # the first round leaves the constants of what it expands
            onnxruntime.InferenceSession(model, options)
            model = Path(path).read_bytes()
    return onnx.load_from_string(model)


class _Importer(ONNXGraphImporter):
    """Some operators get simpler forms, which fuse, keep a size symbolic, or sum only once."""

    def _convert_operator(self, name: str, inputs: Any, attrs: Any, opset: int) -> Any:
        if name == "BatchNormalization":
            scale, shift, mean, variance = (each.value.numpy() for each in inputs[1:])
            factor = scale / np.sqrt(variance + attrs.get("epsilon", 1e-5))
            return self._by_channel(inputs[0], factor, shift - mean * factor)
        if name == "Conv" and _only_scales(inputs[1].value.shape, attrs):
            return self._by_channel(inputs[0], *(each.value.numpy() for each in inputs[1:]))
        if name == "Resize" and _only_doubles(inputs[2], attrs):
            return self.bb.normalize(relax.op.repeat(relax.op.repeat(inputs[0], 2, 2), 2, 3))
        if name == "Softmax":
            return self.bb.normalize(_softmax(inputs[0], attrs.get("axis", -1)))
        if name == "LayerNormalization" and attrs.get("axis", -1) in (-1, inputs[0].ty.ndim - 1):
            return self.bb.normalize(_layer_norm(attrs.get("epsilon", 1e-5), *inputs))
        return super()._convert_operator(name, inputs, attrs, opset)

    def _by_channel(self, source: Any, *factor_and_shift: Any) -> Any:
        shape = 1, -1, *[1] * (source.ty.ndim - 2)
        for operator, values in zip(
            (relax.op.multiply, relax.op.add), factor_and_shift, strict=False
        ):
            source = operator(source, relax.const(values.reshape(shape), "float32"))
        return self.bb.normalize(source)


def _softmax(values: Any, axis: int) -> Any:
    odds = relax.op.exp(relax.op.subtract(values, relax.op.max(values, axis, keepdims=True)))
    return relax.op.divide(odds, relax.op.sum(odds, axis, keepdims=True))


def _layer_norm(epsilon: float, values: Any, scale: Any, shift: Any) -> Any:
    op = relax.op
    centred = op.subtract(values, op.mean(values, -1, keepdims=True))
    variance = op.add(op.mean(op.square(centred), -1, keepdims=True), relax.const(epsilon))
    return op.add(op.multiply(op.divide(centred, op.sqrt(variance)), scale), shift)


def _only_scales(kernel: Sequence[int], attrs: dict[str, Any]) -> bool:
    moves = any(attrs.get("pads", ())) or any(step > 1 for step in attrs.get("strides", ()))
    return tuple(kernel) == (attrs.get("group"), 1, 1, 1) and not moves


def _only_doubles(zooms: Any, attrs: dict[str, Any]) -> bool:
    is_nearest = attrs.get("mode", b"nearest") == b"nearest"
    return is_nearest and is_constant(zooms) and zooms.value.numpy().tolist() == [1, 1, 2, 2]


@relax.expr_functor.mutator
class _Rearranger(relax.PyExprMutator):
    """Rearranges constants now, and joins transpositions. TVM's own folding takes seconds."""

    def visit_call_(self, call: Any) -> Any:
        call = self.visit_expr_post_order(call)
        if call.op.name not in ("relax.permute_dims", "relax.reshape"):
            return call
        source = call.args[0]
        made_by = self.lookup_binding(source) if isinstance(source, relax.Var) else source
        if call.op.name == "relax.reshape":
            if not is_constant(made_by):
                return call
            return relax.const(made_by.value.numpy().reshape(list(map(int, call.ty.shape))))
        axes = _axes_of(call)
        if is_constant(made_by):
            return relax.const(made_by.value.numpy().transpose(axes))
        if isinstance(made_by, relax.Call) and made_by.op.same_as(call.op):
            source, axes = made_by.args[0], [_axes_of(made_by)[axis] for axis in axes]
        return source if axes == sorted(axes) else relax.op.permute_dims(source, axes)


def _axes_of(transposition: Any) -> list[int]:
    return list(map(int, transposition.attrs.axes or reversed(range(transposition.ty.ndim))))
