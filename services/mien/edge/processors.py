"""The processors that a bundle can be built for."""

import platform
from dataclasses import dataclass

import cv2

from mien.core.errors import ModelError


@dataclass(frozen=True)
class Processor:
    architecture: str
    """As `platform.machine` spells it."""
    name: str
    """As LLVM spells it."""
    feature: str
    """What tells that a machine has its instructions, as OpenCV spells it."""
    lanes: int
    """The numbers in a vector register."""
    registers: int

    @property
    def llvm(self) -> dict[str, str]:
        return {"kind": "llvm", "mtriple": f"{self.architecture}-linux-gnu", "mcpu": self.name}

    @property
    def linker(self) -> str:
        is_native = self.architecture == platform.machine()
        return "g++" if is_native else f"{self.architecture}-linux-gnu-g++"

    @property
    def runs_here(self) -> bool:
        present = filter(cv2.checkHardwareSupport, range(512))
        return self.feature in map(cv2.getHardwareFeatureName, present)


# The best of each architecture first. A board goes by its big cores; its little ones run the same.
PROCESSORS = {
    "avx512": Processor("x86_64", "x86-64-v4", "AVX512-SKX", 16, 32),
    "avx2": Processor("x86_64", "x86-64-v3", "AVX2", 8, 16),
    "sse4": Processor("x86_64", "x86-64-v2", "SSE4.2", 4, 16),
    "rk3588": Processor("aarch64", "cortex-a76", "NEON_DOTPROD", 4, 32),
    "rk3399": Processor("aarch64", "cortex-a72", "NEON", 4, 32),
}


def host_target() -> str:
    for target, processor in PROCESSORS.items():
        if processor.runs_here:
            return target
    raise ModelError(f"a bundle cannot be built for this machine ({platform.machine()})")
