"""The one interface between the stages and whatever runs their networks."""

from pathlib import Path
from typing import Protocol, TypeAlias

import numpy as np

from mien.core.arrays import Floats, Pixels
from mien.core.errors import ModelError
from mien.core.settings import Settings
from mien.models.cache import converted_model, prepared_model, prepared_trunk
from mien.models.registry import ConvertedSpec, ModelSpec, TrunkSpec
from mien.models.trained import BareModel, TrainedModel

Loadable: TypeAlias = ModelSpec | TrunkSpec | ConvertedSpec | TrainedModel | BareModel


class Network(Protocol):
    def __call__(self, images: Pixels | Floats, /) -> Floats:
        """Run on images or features (batch, height, width, channel). Threads may call at once."""


class Runtime(Protocol):
    def load(self, spec: Loadable) -> Network: ...


class OnnxRuntime:
    """Runs the networks in onnxruntime, on the device that the settings name or not at all."""

    def __init__(self, settings: Settings) -> None:
        import onnxruntime  # an edge agent does without it

        self._settings = settings
        self._provider = {"cpu": "CPUExecutionProvider", "cuda": "CUDAExecutionProvider"}[
            settings.device
        ]
        if self._provider not in onnxruntime.get_available_providers():
            raise ModelError(
                "the device cuda needs an NVIDIA GPU, and onnxruntime-gpu in place of onnxruntime"
            )

    def load(self, spec: Loadable) -> Network:
        if isinstance(spec, TrainedModel | BareModel):
            return _OnnxNetwork(spec.onnx, spec.name, self._provider)
        return _OnnxNetwork(path := self._file_of(spec), str(path), self._provider)

    def onnx_of(self, spec: Loadable) -> bytes:
        if isinstance(spec, TrainedModel | BareModel):
            return spec.onnx
        return self._file_of(spec).read_bytes()

    def _file_of(self, spec: ModelSpec | TrunkSpec | ConvertedSpec) -> Path:
        if isinstance(spec, TrunkSpec):
            return prepared_trunk(spec, self._settings)
        if isinstance(spec, ConvertedSpec):
            return converted_model(spec, self._settings)
        return prepared_model(spec, self._settings)


class _OnnxNetwork:
    def __init__(self, model: Path | bytes, label: str, provider: str) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        # These networks are too small to split well, so each call gets one core and the
        # pipeline makes several calls at once.
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # it would keep a plan for every input size seen
        options.log_severity_level = 3
        try:
            self._session = onnxruntime.InferenceSession(
                model, options, providers=[provider], enable_fallback=False
            )
        except Exception as error:  # onnxruntime's errors share no base class
            raise ModelError(
                f"cannot load {label}; if it is damaged, delete it and try again ({error})"
            ) from error
        if provider not in self._session.get_providers():
            raise ModelError("CUDA did not start; check the GPU's driver and libraries")
        self._input = self._session.get_inputs()[0].name

    def __call__(self, images: Pixels | Floats, /) -> Floats:
        planes = images.transpose(0, 3, 1, 2).astype(np.float32, order="C")
        output: Floats = self._session.run(None, {self._input: planes})[0]
        return output
