"""One rule for every layer: sum a tile of pixels by channels in registers, finish it, store it."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import tvm
from tvm import s_tir, tirx
from tvm.target import Target

from mien.core.errors import ModelError
from mien.edge.processors import Processor

UNROLLED_TAPS = 27
MOST_PIXELS = 14
WORK_GROUP = 64  # the most that a Mali-T860 allows a kernel that uses many registers
MALI_LANES = 4
MALI_PIXELS = 4


class Tile(NamedTuple):
    pixels: int
    channels: int


def cpu_tile(shape: Sequence[Any], processor: Processor) -> Tile:
    """The one with the fewest loads for each multiplication, of those that fit the registers."""

    def merit(tile: Tile) -> float:
        vectors = math.ceil(tile.channels / processor.lanes)
        fits = (tile.pixels + 1) * vectors <= processor.registers
        return fits * tile.pixels * tile.channels / (tile.pixels + vectors)

    widths, depths = _divisors(shape[-2], MOST_PIXELS), _divisors(shape[-1], 8 * processor.lanes)
    # LLVM makes slow code of a long vector that it cannot halve down to a register.
    depths = [each for each in depths if each < processor.lanes or each.bit_count() == 1]
    return max((Tile(pixels, channels) for pixels in widths for channels in depths), key=merit)


def for_cpu(function: Any, processor: Processor) -> Any:
    layer = _Layer(function)
    rows, columns, blocks = layer.tile(cpu_tile(layer.shape, processor))
    if layer.has_more_weights_than_pixels:  # then it is the weights that should stay in the cache
        layer.schedule.reorder(blocks, *rows, columns)
        return layer.finish(columns)
    return layer.finish(blocks)


def for_mali(function: Any) -> Any:
    """A work item for each tile. No local memory: a Mali would only copy within its main memory."""
    layer = _Layer(function)
    schedule = layer.schedule
    lanes = MALI_LANES if MALI_LANES in _divisors(layer.shape[-1], MALI_LANES) else 1
    rows, columns, blocks = layer.tile(Tile(_divisors(layer.shape[-2], MALI_PIXELS)[-1], lanes))
    outer = schedule.fuse(*rows) if rows else schedule.add_unit_loop(columns)
    room, axes = WORK_GROUP, {"x": blocks, "y": columns, "z": outer}
    for axis, loop in axes.items():
        size = _divisors(schedule.get(loop).extent, room)[-1]
        groups, axes[axis] = schedule.split(loop, [None, size])
        schedule.bind(groups, f"blockIdx.{axis}")
        schedule.bind(axes[axis], f"threadIdx.{axis}")
        room //= size
    return layer.finish(axes["x"])


def lowered(functions: dict[str, Any], target: Target, *skipped_passes: str) -> tvm.IRModule:
    named = {name: each.with_attr("global_symbol", name) for name, each in functions.items()}
    bound = tirx.transform.BindTarget(target.with_host(target.host or target))(tvm.IRModule(named))
    passes, *_ = tirx.get_tir_pipeline("s_tir")
    with tvm.transform.PassContext(disabled_pass=[f"tirx.{name}" for name in skipped_passes]):
        return passes(bound)


def _divisors(extent: Any, most: int) -> list[int]:
    """Those that hold whatever a symbolic size turns out to be, so that no tile is partial."""
    analyzer = tvm.sym.Analyzer()
    return [number for number in range(1, most + 1) if analyzer.can_prove(extent % number == 0)]


class _Layer:
    """A fused function, brought down to its output and at most one sum before that."""

    def __init__(self, function: Any) -> None:
        self.schedule = schedule = s_tir.Schedule(function)
        *earlier, self._output = schedule.get_child_blocks(schedule.get_sblock("root"))
        sums = [block for block in (*earlier, self._output) if self._taps(block)]
        if len(sums) > 1:
            raise ModelError("it has a layer of several sums")
        for block in earlier:
            if block not in sums:
                schedule.compute_inline(block)
        self._sum = sums[0] if sums else None
        self.shape = list(schedule.get(self._output).writes[0].source.shape)
        if self._sum is self._output:
            self._output = schedule.cache_write(self._sum, 0, "local")
        elif self._sum is not None:
            schedule.set_scope(self._sum, 0, "local")

    @property
    def has_more_weights_than_pixels(self) -> bool:
        *positions, channels = self.shape
        if self._sum is None or not all(isinstance(each, tirx.IntImm) for each in self.shape):
            return False
        is_long = math.prod(self._taps(self._sum)) > UNROLLED_TAPS
        return is_long and int(channels) > math.prod(map(int, positions))

    def tile(self, tile: Tile) -> tuple[list[Any], Any, Any]:
        """Gives the loops around a tile."""
        schedule = self.schedule
        *rows, column, channel = schedule.get_loops(self._output)
        columns, self._pixel = schedule.split(column, [None, tile.pixels])
        blocks, self._lane = schedule.split(channel, [None, tile.channels])
        schedule.reorder(columns, blocks, self._pixel, self._lane)
        return rows, columns, blocks

    def finish(self, innermost: Any) -> Any:
        schedule = self.schedule
        if self._sum is not None:
            taps = self._taps(self._sum)
            schedule.compute_at(self._sum, innermost, preserve_unit_loops=True)
            loops = schedule.get_loops(self._sum)
            (pixel, lane), terms = loops[-len(taps) - 2 : -len(taps)], loops[-len(taps) :]
            schedule.reorder(*terms, pixel, lane)
            for loop in (*terms * (math.prod(taps) <= UNROLLED_TAPS), pixel):
                schedule.unroll(loop)
            schedule.vectorize(lane)
            schedule.decompose_reduction(self._sum, terms[0])
        schedule.unroll(self._pixel)
        schedule.vectorize(self._lane)
        return schedule.mod["main"]

    def _taps(self, block: Any) -> list[int]:
        """The extents that a block sums over."""
        axes = self.schedule.get(block).iter_vars
        return [int(each.dom.extent) for each in axes if each.iter_type == each.CommReduce]
