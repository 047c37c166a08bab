"""A bundle's OpenCL kernels, launched by their plan."""

import math
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyopencl as cl

from mien.core.arrays import Floats, Pixels
from mien.core.errors import ModelError
from mien.edge.plan import Cells, Plan

FLOAT_BYTES = 4


class OpenClDevice:
    """The first GPU, or else whatever a driver offers."""

    def __init__(self) -> None:
        try:
            devices = [each for driver in cl.get_platforms() for each in driver.get_devices()]
            self.device = max(devices, key=_is_gpu)
        except (cl.Error, ValueError):
            raise ModelError(
                "no OpenCL device was found. Install the GPU's driver, so that `clinfo -l` lists "
                "it for this user, or use --device cpu"
            ) from None
        self.name = f"{self.device.name.strip()} ({self.device.platform.name})"
        self.is_gpu = _is_gpu(self.device)
        with self.reporting_errors():
            self.context = cl.Context([self.device])

    @contextmanager
    def reporting_errors(self) -> Iterator[None]:
        try:
            yield
        except cl.Error as error:
            raise ModelError(f"{self.name} failed: {error}") from error


@dataclass(frozen=True)
class _Prepared:
    """For one size of image: buffers, and kernels that have their arguments."""

    buffers: dict[str, list[cl.Buffer]]
    launches: list[tuple[cl.Kernel, tuple[int, ...], tuple[int, ...]]]
    output_shape: tuple[int, ...]


class OpenClNetwork:
    def __init__(self, device: OpenClDevice, source: str, plan: Plan, weights: Floats) -> None:
        self._device = device
        self._plan = plan
        self._lock = threading.Lock()
        self._prepared = lru_cache(4)(self._prepare)
        fixed = cl.mem_flags.READ_ONLY | cl.mem_flags.COPY_HOST_PTR
        with device.reporting_errors(), warnings.catch_warnings(action="ignore"):
            self._queue = cl.CommandQueue(device.context)
            self._program = cl.Program(device.context, source).build()
            self._weights = [
                cl.Buffer(device.context, fixed, hostbuf=weights[start:stop])
                for start, stop in plan.weights
            ]

    def __call__(self, images: Pixels | Floats, /) -> Floats:
        queue, inputs = self._queue, np.ascontiguousarray(images, np.float32)
        with self._lock, self._device.reporting_errors():
            prepared = self._prepared(images.shape[1:])
            outputs = np.empty((len(images), *prepared.output_shape), np.float32)
            for image, output in zip(inputs, outputs, strict=True):
                cl.enqueue_copy(queue, prepared.buffers["input"][0], image)
                for kernel, items, group_size in prepared.launches:
                    cl.enqueue_nd_range_kernel(queue, kernel, items, group_size)
                cl.enqueue_copy(queue, output, prepared.buffers["output"][0])
        return outputs

    def _prepare(self, shape: tuple[int, ...]) -> _Prepared:
        cells = Cells.of(shape, self._plan)
        output_shape = cells.shape(self._plan.output_shape)
        buffers = {
            "input": [self._buffer(math.prod(shape))],
            "output": [self._buffer(math.prod(output_shape))],
            "scratch": list(map(self._buffer, cells.scratch(self._plan))),
            "weights": self._weights,
        }
        launches = []
        for launch in self._plan.launches:
            kernel = cl.Kernel(self._program, launch.kernel)
            for at, given in enumerate(launch.arguments):
                if isinstance(given, str):
                    kernel.set_arg(at, np.int64(cells.value(given)))
                else:
                    kernel.set_arg(at, buffers[given[0]][given[1]])
            items = np.multiply(cells.shape(launch.groups), launch.group_size).tolist()
            launches.append((kernel, tuple(items), tuple(launch.group_size)))
        return _Prepared(buffers, launches, output_shape)

    def _buffer(self, length: int) -> cl.Buffer:
        return cl.Buffer(self._device.context, cl.mem_flags.READ_WRITE, FLOAT_BYTES * length)


def _is_gpu(device: cl.Device) -> bool:
    return bool(device.type & cl.device_type.GPU)
