"""How long each network takes on each device of this machine, and where the embedder belongs."""

import statistics
import time
from collections.abc import Mapping

from mien.core.settings import EdgeDevice
from mien.edge.bundle import Role
from mien.edge.runtime import BundleRuntime

TIMED_SECONDS, FEWEST_RUNS = 0.5, 5
SLOWDOWN_WORTH_A_CORE = 2


def seconds_for(runtime: BundleRuntime, role: Role, device: EdgeDevice) -> float:
    """The median for one known input, from memory to memory."""
    network, known = runtime.network(role, device), runtime.bundle.arrays(role).known_input
    times: list[float] = []
    while len(times) < FEWEST_RUNS or sum(times) < TIMED_SECONDS:
        started = time.perf_counter()
        network(known)
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def recommended(seconds: Mapping[EdgeDevice, float], *, is_gpu: bool) -> tuple[EdgeDevice, str]:
    """The embedder's device, by its times, and the reason."""
    if not is_gpu:
        return "cpu", "this machine has no OpenCL GPU that works"
    times = f"the GPU takes {seconds['opencl'] / seconds['cpu']:.1f} times as long as a core"
    if seconds["opencl"] > SLOWDOWN_WORTH_A_CORE * seconds["cpu"]:
        return "cpu", times
    return "opencl", f"{times}, and leaves that core to the video"
