"""A program as a CPU library, whose one entry runs a whole batch without returning to Python."""

from functools import reduce
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tvm import tirx
from tvm.s_tir.pipeline import finalize_host_passes
from tvm.target import Target
from tvm.tirx.build import codegen_build
from tvm_ffi import structural_map

from mien.edge.compiler.program import Array, Program
from mien.edge.compiler.schedules import for_cpu, lowered
from mien.edge.plan import aligned
from mien.edge.processors import Processor


def build_library(program: Program, cells: list[Any], processor: Processor) -> bytes:
    target = Target(processor.llvm)
    kernels = {name: for_cpu(each, processor) for name, each in program.kernels.items()}
    module = lowered(kernels | {"run": _entry(program, cells)}, target)
    for name, function in module.functions.items():
        body = structural_map(function.body, (tirx.AllocBuffer, _on_the_stack))
        module[name] = function.with_body(body)
    module = tirx.transform.SkipAssert()(finalize_host_passes()(module))
    with TemporaryDirectory() as scratch:
        path = Path(scratch, "network.so")
        codegen_build(module, target).export_library(str(path), cc=processor.linker)
        return path.read_bytes()


def _on_the_stack(allocation: Any) -> Any:
    """Whence LLVM moves a tile's sums to registers. TVM would ask its runtime for a large one."""
    return tirx.AllocBuffer(allocation.buffer, annotations={"disable_lower_builtin": tirx.const(1)})


def _entry(program: Program, cells: list[Any]) -> Any:
    """`run(input, output, weights, scratch, count, rows, columns)`, on flat arrays."""
    count, image = tirx.Var("count", "int64"), tirx.Var("image", "int64")
    memory = {
        name: tirx.decl_buffer([tirx.Var(f"{name}_length", "int64")], "float32", name)
        for name in ("input", "output", "weights", "scratch")
    }
    lengths = [aligned(reduce(tirx.max, each)) for each in program.scratch]
    starts = {
        "input": [image * aligned(program.input.length)],
        "output": [image * aligned(program.output.length)],
        "weights": [start for start, _ in program.weight_spans],
        "scratch": list(accumulate(lengths, initial=0)),
    }

    def argument(given: Any) -> Any:
        if not isinstance(given, Array):
            return given
        kind, number = given.place
        start = tirx.address_of(tirx.BufferLoad(memory[kind], [starts[kind][number]]))
        shape = tirx.tvm_stack_make_shape(*given.shape)
        return tirx.tvm_stack_make_array(start, shape, 0, len(given.shape), "float32", 0)

    calls = [
        tirx.Evaluate(tirx.call_cpacked(step.kernel, *map(argument, step.arguments)))
        for step in program.steps
    ]
    body = tirx.For(
        image, tirx.const(0, "int64"), count, tirx.ForKind.SERIAL, tirx.stmt_seq(*calls)
    )
    return tirx.PrimFunc([*memory.values(), count, *cells], body)
