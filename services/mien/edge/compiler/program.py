"""A fused Relax function, read as a list of steps over buffers that are used again and again."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import tvm
from tvm import relax, tirx

from mien.core.arrays import Floats
from mien.core.errors import ModelError
from mien.edge.compiler.layers import is_constant
from mien.edge.plan import Launch, Place, Plan, Size, aligned

_SYMBOLS = {tirx.Add: "+", tirx.Sub: "-", tirx.Mul: "*", tirx.FloorDiv: "//", tirx.Div: "//"}


@dataclass(frozen=True)
class Array:
    place: Place
    shape: list[Any]

    @property
    def length(self) -> Any:
        return math.prod(self.shape, start=tirx.const(1, "int64"))


@dataclass(frozen=True)
class Step:
    kernel: str
    arguments: list[Any]
    """Arrays and symbolic sizes, in the order of the kernel's parameters. The last is written."""


class Program:
    def __init__(self, module: tvm.IRModule) -> None:
        main = module["main"]
        self.kernels: dict[str, Any] = {}
        self.steps: list[Step] = []
        self.scratch: list[list[Any]] = []
        self.weight_spans: list[tuple[int, int]] = []
        self.input = Array(("input", 0), list(main.params[0].ty.shape))
        self._weights: list[Floats] = []

        bindings = [binding for block in main.body.blocks for binding in block.bindings]
        if not all(_is_kernel_call(binding.value) for binding in bindings):
            raise ModelError("it has a layer that TVM does not turn into a kernel")
        self.output = Array(("output", 0), list(bindings[-1].var.ty.shape))
        last_read = {each: binding for binding in bindings for each in binding.value.args[1].fields}
        arrays, free = {main.params[0]: self.input}, list[int]()
        for binding in bindings:
            kernel, given = binding.value.args[0], list(binding.value.args[1].fields)
            read = [
                self._weight(each) if is_constant(each) else arrays.get(each, each)
                for each in given
            ]
            is_last = binding is bindings[-1]
            arrays[binding.var] = self.output if is_last else self._scratch(binding.var, free)
            self.kernels[kernel.name_hint] = module[kernel]
            self.steps.append(Step(kernel.name_hint, [*read, arrays[binding.var]]))
            done = {
                arrays[each].place
                for each in given
                if each in arrays and last_read[each].same_as(binding)
            }
            free += sorted(number for kind, number in done if kind == "scratch")

    @property
    def weights(self) -> Floats:
        return np.concatenate(self._weights)

    def plan(self, launches: list[Launch]) -> Plan:
        return Plan(
            input_shape=list(map(size_of, self.input.shape[1:])),
            output_shape=list(map(size_of, self.output.shape[1:])),
            weights=self.weight_spans,
            scratch=[list(map(size_of, lengths)) for lengths in self.scratch],
            launches=launches,
        )

    def _weight(self, constant: Any) -> Array:
        values = constant.value.numpy().ravel()
        start = sum(map(len, self._weights))
        self._weights.append(np.pad(values, (0, aligned(len(values)) - len(values))))
        self.weight_spans.append((start, start + len(values)))
        return Array(("weights", len(self._weights) - 1), list(constant.ty.shape))

    def _scratch(self, variable: Any, free: list[int]) -> Array:
        """The buffer that was freed last is the likeliest to be in the cache."""
        if not free:
            free.append(len(self.scratch))
            self.scratch.append([])
        array = Array(("scratch", free.pop()), list(variable.ty.shape))
        self.scratch[array.place[1]].append(array.length)
        return array


def size_of(expression: Any) -> Size:
    if isinstance(expression, tirx.IntImm | int):
        return int(expression)
    if isinstance(expression, tirx.Cast):
        return size_of(expression.value)
    if isinstance(expression, tirx.Var):
        return str(expression.name)
    return [_SYMBOLS[type(expression)], size_of(expression.a), size_of(expression.b)]


def _is_kernel_call(value: Any) -> bool:
    is_call = isinstance(value, relax.Call) and value.op.name == "relax.call_tir"
    return is_call and isinstance(value.ty, relax.TensorType) and str(value.ty.dtype) == "float32"
