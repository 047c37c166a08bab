"""How a compiled network is run: its kernels in order, and the memory that they share."""

import operator
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from mien.core.errors import ModelError

CELL = 32
"""A network that takes pictures of any size counts their sides in cells of this many pixels."""
ALIGNMENT = 16
"""TVM's kernels assume that every array starts at a multiple of this many numbers."""

Size: TypeAlias = int | str | list[Any]
"""A number, `"rows"` or `"columns"` of cells, or an operator followed by two sizes."""
Place: TypeAlias = tuple[Literal["input", "output", "weights", "scratch"], int]
"""The number is a place in the plan's list of weights, or of scratch buffers."""

OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "//": operator.floordiv}


@dataclass(frozen=True)
class Launch:
    """One OpenCL kernel."""

    kernel: str
    arguments: list[Place | str]
    """A word is a size."""
    groups: list[Size]
    group_size: list[int]


@dataclass(frozen=True)
class Plan:
    """For one image. Lengths count float32 numbers."""

    input_shape: list[Size]
    output_shape: list[Size]
    weights: list[tuple[int, int]]
    """Where each starts and stops in the file of weights."""
    scratch: list[list[Size]]
    """For each buffer, the lengths of the arrays that take turns in it."""
    launches: list[Launch]


@dataclass(frozen=True)
class Cells:
    """What a plan's sizes come to for one size of image."""

    rows: int
    columns: int

    @staticmethod
    def of(shape: tuple[int, ...], plan: Plan) -> "Cells":
        cells = Cells(shape[0] // CELL, shape[1] // CELL)
        if shape != cells.shape(plan.input_shape):
            raise ModelError(f"the bundle's network was not compiled for inputs of shape {shape}")
        return cells

    def value(self, size: Size) -> int:
        if isinstance(size, list):
            return int(OPERATORS[size[0]](self.value(size[1]), self.value(size[2])))
        return size if isinstance(size, int) else int(getattr(self, size))

    def shape(self, sizes: list[Size]) -> tuple[int, ...]:
        return tuple(map(self.value, sizes))

    def scratch(self, plan: Plan) -> list[int]:
        return [aligned(max(self.shape(lengths))) for lengths in plan.scratch]


def aligned(length: Any) -> Any:
    return (length + ALIGNMENT - 1) // ALIGNMENT * ALIGNMENT
