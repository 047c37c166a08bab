"""Between torch and ONNX. An exported model keeps its weights' names, so it can be trained on."""

import logging
import warnings
from typing import TypeVar

import numpy as np
import onnx
import onnxruntime
import torch
from onnx import numpy_helper
from torch import Tensor, nn

from mien.core.errors import ModelError
from mien.models.graph import IR_VERSION, OPSET

Net = TypeVar("Net", bound=nn.Module)

TOLERANCE = 1e-3


def to_onnx(network: nn.Module, sample: Tensor) -> bytes:
    """`sample` is a few real inputs, on which onnxruntime must give what torch does."""
    network = network.cpu().eval().to(memory_format=torch.contiguous_format)  # type: ignore[call-overload]
    sample = sample.contiguous()
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network,
            (sample,),
            dynamic_shapes=[{0: "batch"}],
            opset_version=OPSET,
            optimize=False,
            verbose=False,
        )
    assert program
    model = _without_notes(program.model_proto).SerializeToString()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(model, options)
    (served,) = session.run(None, {session.get_inputs()[0].name: sample.numpy()})
    with torch.no_grad():
        if not np.allclose(served, network(sample).numpy(), TOLERANCE, TOLERANCE):
            raise ModelError("the exported model does not give the answers that torch does")
    return model


def chained(first: bytes, second: bytes) -> bytes:
    """One model that gives the first's output to the second."""
    before, after = map(onnx.load_from_string, (first, second))
    before.ir_version = after.ir_version = IR_VERSION
    link = before.graph.output[0].name, after.graph.input[0].name
    whole: bytes = onnx.compose.merge_models(
        before, after, [link], prefix2="on/"
    ).SerializeToString()
    return whole


def load_weights(network: Net, model: bytes) -> Net:
    stored = {each.name: each for each in onnx.load_from_string(model).graph.initializer}
    for name, weights in network.state_dict().items():
        if weights.is_floating_point():  # the rest only count batches
            weights.copy_(torch.tensor(numpy_helper.to_array(stored[name])))
    return network


def _without_notes(model: onnx.ModelProto) -> onnx.ModelProto:
    """The exporter's notes hold stack traces, with the paths of this machine."""
    graph = model.graph
    for part in (
        graph,
        *graph.node,
        *graph.input,
        *graph.output,
        *graph.value_info,
        *graph.initializer,
    ):
        part.ClearField("metadata_props")
    return model
