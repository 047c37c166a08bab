"""A program as OpenCL source, with the launches that TVM's host code would have made."""

from typing import Any

from tvm import IRModule, tirx
from tvm.ir import Call
from tvm.s_tir.pipeline import finalize_device_passes
from tvm.target import Target
from tvm.tirx.build import codegen_build
from tvm_ffi import structural_walk

from mien.edge.compiler.program import Program, Step, size_of
from mien.edge.compiler.schedules import WORK_GROUP, for_mali, lowered
from mien.edge.plan import Launch, Place
from mien.edge.processors import Processor

# They would hide a launch's arguments and sizes behind packed arrays and shared variables.
_SKIPPED_PASSES = "MakePackedAPI", "FP8StorageLegalize", "BF16StorageLegalize", "CommonSubexprElim"


def build_kernels(program: Program, processor: Processor) -> tuple[str, list[Launch]]:
    mali = Target({"kind": "opencl", "device": "mali", "max_num_threads": WORK_GROUP})
    scheduled = {name: for_mali(each) for name, each in program.kernels.items()}
    module = lowered(scheduled, mali.with_host(Target(processor.llvm)), *_SKIPPED_PASSES)
    launches = [_launch(step, module) for step in program.steps]
    # One at a time, since TVM puts the prototypes of a whole module before each of its kernels.
    kernels = [IRModule({name: module[name]}) for name in {each.kernel: None for each in launches}]
    sources = [codegen_build(finalize_device_passes()(each), mali) for each in kernels]
    return "".join(each.inspect_source() for each in sources), launches


def _launch(step: Step, module: Any) -> Launch:
    host, calls, views = module[step.kernel], list[Any](), list[Any]()
    structural_walk(host.body, [(Call, calls.append), (tirx.DeclBuffer, views.append)])
    ((name, *given),) = [call.args for call in calls if call.op.name == "tirx.call_ffi_kernel"]
    kernel, passed = module[name.value], dict(zip(host.params, step.arguments, strict=True))
    passed |= {view.buffer: passed[view.data.args[0]] for view in views}
    count = len(kernel.params)
    sizes = dict(zip(kernel.attrs["tirx.kernel_launch_params"], given[count:], strict=True))

    def argument(value: Any) -> Place | str:
        return passed[value.args[0]].place if isinstance(value, Call) else str(value.name)

    return Launch(
        kernel=name.value,
        arguments=list(map(argument, given[:count])),
        groups=[size_of(sizes[f"blockIdx.{axis}"]) for axis in "xyz"],
        group_size=[int(sizes[f"threadIdx.{axis}"]) for axis in "xyz"],
    )
