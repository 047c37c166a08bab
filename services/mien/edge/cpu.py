"""A bundle's native libraries."""

import math
import threading
from functools import lru_cache
from pathlib import Path

import numpy as np
import tvm_ffi

from mien.core.arrays import Floats, Pixels
from mien.edge.plan import ALIGNMENT, Cells, Plan, aligned


class CpuNetwork:
    def __init__(self, library: Path, plan: Plan, weights: Floats) -> None:
        self._run = tvm_ffi.load_module(str(library))["run"]
        self._plan = plan
        self._weights = _empty(len(weights))
        self._weights[:] = weights
        self._sizes = lru_cache(256)(self._measure)

    def __call__(self, images: Pixels | Floats, /) -> Floats:
        cells, output_shape, scratch = self._sizes(images.shape[1:])
        inputs, input_view = _batch(images.shape)
        outputs, output_view = _batch((len(images), *output_shape))
        input_view[:] = images
        arrays = inputs, outputs, self._weights, _SCRATCH.of_length(scratch)
        self._run(*arrays, len(images), cells.rows, cells.columns)
        return output_view

    def _measure(self, shape: tuple[int, ...]) -> tuple[Cells, tuple[int, ...], int]:
        cells = Cells.of(shape, self._plan)
        return cells, cells.shape(self._plan.output_shape), sum(cells.scratch(self._plan))


class _Scratch(threading.local):
    """A thread runs one network at a time, so they all share its memory."""

    def __init__(self) -> None:
        self._numbers = _empty(ALIGNMENT)

    def of_length(self, length: int) -> Floats:
        if len(self._numbers) < length:
            self._numbers = _empty(length)
        return self._numbers


def _batch(shape: tuple[int, ...]) -> tuple[Floats, Floats]:
    """Flat memory in which each image is aligned, and the same in the shape asked for."""
    length = math.prod(shape[1:])
    flat = _empty(shape[0] * aligned(length))
    return flat, flat.reshape(-1, aligned(length))[:, :length].reshape(shape)


def _empty(length: int) -> Floats:
    spare = np.empty(length + ALIGNMENT, np.float32)
    start = -spare.ctypes.data // spare.itemsize % ALIGNMENT
    return spare[start : start + length]


_SCRATCH = _Scratch()
