"""How the heavy layers compute: channels last, with weights in the order in which they are read."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import tvm
from numpy.typing import NDArray
from tvm import relax, te, tirx

from mien.core.errors import ModelError
from mien.edge.compiler.schedules import UNROLLED_TAPS, cpu_tile
from mien.edge.processors import Processor

LONGEST_SUM, DENSE_PARTS = 4096, 64
_FUSES_WITH_WHAT_FOLLOWS = {"op_pattern": 4}


def is_constant(value: object) -> bool:
    return isinstance(value, tvm.ir.GenericConst)


class Layers:
    def __init__(self, processor: Processor) -> None:
        self._processor = processor

    def legalizers(self) -> dict[str, Callable[[Any, Any], Any]]:
        return {"relax.nn.conv2d": self._convolution, "relax.matmul": self._dense}

    def _convolution(self, builder: Any, call: Any) -> Any:
        image, kernel = call.args[0], _weights(call.args[1])
        if set(call.attrs.dilation) != {1}:
            raise ModelError("it has a dilated convolution")
        is_depthwise = kernel.shape[2:] == (1, call.attrs.groups)
        kernel = kernel if is_depthwise else _ungrouped(kernel, call.attrs.groups)
        *window, depth, _ = kernel.shape
        top, left, bottom, right = map(int, call.attrs.padding)
        if kernel[..., 0].size > UNROLLED_TAPS and top + left + bottom + right:
            # Beside so long a sum, a padded copy costs less than a test in each of its terms.
            image = builder.emit(relax.op.nn.pad(image, [0, 0, top, bottom, left, right, 0, 0]))
            top = left = bottom = right = 0
        down, across = map(int, call.attrs.strides)
        packed = self._packed(kernel, call)
        block = packed.shape[-1]

        def convolution(image: Any, weights: Any) -> Any:
            ky, kx, k = (te.reduce_axis((0, extent), "k") for extent in (*window, depth))

            def element(n: Any, y: Any, x: Any, c: Any) -> Any:
                row, column = y * down + ky - top, x * across + kx - left
                near_row = _clamped(row, image.shape[1]) if top + bottom else row
                near_column = _clamped(column, image.shape[2]) if left + right else column
                value = image[n, near_row, near_column, c if is_depthwise else k]
                weight = weights[c // block, ky, kx, k, c % block]
                # Padding without a branch. The pixels of a tile share their row's test.
                if top + bottom:
                    weight = _zero_outside(weight, row, image.shape[1])
                if left + right:
                    value = _zero_outside(value, column, image.shape[2])
                return te.sum(value * weight, axis=[ky, kx, k])

            return te.compute(list(call.ty.shape), element, "convolution")

        return builder.call_te(
            convolution, image, relax.const(packed), primfunc_attrs=_FUSES_WITH_WHAT_FOLLOWS
        )

    def _dense(self, builder: Any, call: Any) -> Any:
        packed = self._packed(_weights(call.args[1]), call)
        _, terms, block = packed.shape
        # A long sum is cut into parts, or a GPU would have only a few work items for it.
        parts = math.gcd(terms, DENSE_PARTS) if terms > LONGEST_SUM else 1
        *rows, channels = call.ty.shape

        def dense(inputs: Any, weights: Any) -> Any:
            k = te.reduce_axis((0, terms // parts), "k")

            def element(*at: Any) -> Any:
                term, c = at[0] * (terms // parts) + k if parts > 1 else k, at[-1]
                weight = weights[c // block, term, c % block]
                return te.sum(inputs[*at[-len(rows) - 1 : -1], term] * weight, axis=k)

            return te.compute([*[parts] * (parts > 1), *rows, channels], element, "dense")

        def total(sums: Any) -> Any:
            k = te.reduce_axis((0, parts), "k")
            return te.compute([*rows, channels], lambda *at: te.sum(sums[k, *at], axis=k), "total")

        sums = builder.call_te(
            dense, call.args[0], relax.const(packed), primfunc_attrs=_FUSES_WITH_WHAT_FOLLOWS
        )
        if parts == 1:
            return sums
        return builder.call_te(total, builder.emit(sums), primfunc_attrs=_FUSES_WITH_WHAT_FOLLOWS)

    def _packed(self, weights: NDArray[Any], call: Any) -> NDArray[Any]:
        """Each tile's channels side by side, so that its sum reads one stretch of memory."""
        block = cpu_tile(list(call.ty.shape), self._processor).channels
        split = weights.reshape(*weights.shape[:-1], -1, block)
        return split.transpose(-2, *range(weights.ndim - 1), -1).copy()


def _weights(argument: Any) -> NDArray[Any]:
    if not is_constant(argument):
        raise ModelError("it multiplies by a matrix that is not a weight")
    values: NDArray[Any] = argument.value.numpy()
    return values


def _ungrouped(kernel: NDArray[Any], groups: int) -> NDArray[Any]:
    """Zeros stand between the groups, so that a tile may span several."""
    *_, depth, channels = kernel.shape
    own = np.eye(groups, dtype=kernel.dtype).repeat(depth, 0).repeat(channels // groups, 1)
    return np.where(own, np.tile(kernel, (1, 1, groups, 1)), 0)


def _clamped(index: Any, size: Any) -> Any:
    return tirx.max(tirx.min(index, size - 1), 0)


def _zero_outside(value: Any, index: Any, size: Any) -> Any:
    """Under a `Select`, TVM would drop the clamp, and its OpenCL would misread the condition."""
    return value * tirx.Cast("float32", tirx.all(index >= 0, index < size))
