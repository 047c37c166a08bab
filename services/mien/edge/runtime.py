"""The stages' networks, out of a bundle."""

from functools import cache, cached_property
from typing import TYPE_CHECKING

import numpy as np

from mien.core.errors import ModelError
from mien.core.settings import EdgeDevice
from mien.edge.bundle import Bundle, Role
from mien.edge.cpu import CpuNetwork
from mien.models.runtime import Loadable, Network
from mien.models.trained import BareModel, TrainedModel

if TYPE_CHECKING:
    from mien.edge.opencl import OpenClDevice

TOLERANCE = 1e-3  # of the largest known output


def key_of(spec: Loadable) -> str:
    return spec.name if isinstance(spec, TrainedModel | BareModel) else spec.id


class BundleRuntime:
    """The embedder runs on `device`, and the rest on the CPU."""

    def __init__(self, bundle: Bundle, device: EdgeDevice) -> None:
        bundle.check_runs_here()
        self.bundle = bundle
        self.device = device
        self.network = cache(self._checked_network)

    def load(self, spec: Loadable) -> Network:
        if not (role := self.bundle.manifest.networks.get(key_of(spec))):
            raise ModelError(f"{self.bundle.folder} does not hold {key_of(spec)}")
        return self._placed(role)

    def check_all(self) -> None:
        """Load each network now, and not when the first face comes."""
        for role in self.bundle.manifest.networks.values():
            self._placed(role)

    def name_of(self, device: EdgeDevice) -> str:
        return (
            self.opencl.name if device == "opencl" else f"the CPU ({self.bundle.manifest.target})"
        )

    @cached_property
    def opencl(self) -> "OpenClDevice":
        from mien.edge.opencl import OpenClDevice  # the CPU alone needs no OpenCL

        return OpenClDevice()

    def _placed(self, role: Role) -> Network:
        return self.network(role, self.device if role is Role.EMBEDDER else "cpu")

    def _checked_network(self, role: Role, device: EdgeDevice) -> Network:
        plan, arrays = self.bundle.plan(role), self.bundle.arrays(role)
        network: Network
        if device == "cpu":
            network = CpuNetwork(self.bundle.library(role), plan, arrays.weights)
        else:
            from mien.edge.opencl import OpenClNetwork

            network = OpenClNetwork(self.opencl, self.bundle.kernels(role), plan, arrays.weights)
        allowed = TOLERANCE * abs(arrays.known_output).max()
        if not np.allclose(network(arrays.known_input), arrays.known_output, 0, allowed):
            where = self.name_of(device)
            raise ModelError(f"the bundle's {role} does not give its known output on {where}")
        return network
