"""One spec for each weight file."""

from dataclasses import dataclass
from pathlib import Path

from mien.core.calibration import Calibration


@dataclass(frozen=True)
class ModelSpec:
    name: str
    repository: str
    """On huggingface.co."""
    filename: str
    sha256: str
    licence: str

    @property
    def id(self) -> str:
        """Names these exact weights. Embeddings under different ids are never compared."""
        return f"{self.name}-{self.sha256[:8]}"

    @property
    def url(self) -> str:
        return f"https://huggingface.co/{self.repository}/blob/main/{self.filename}"


@dataclass(frozen=True)
class EmbedderSpec(ModelSpec):
    dimensions: int
    calibration: Calibration
    """From `mien eval calibrate`."""
    mean_face: Path | None = None
    """A text file of what all faces' embeddings share. Taking it away parts strangers better.

    Stored embeddings depend on it, so a new one needs a new `name`.
    """


@dataclass(frozen=True)
class TrunkSpec:
    """An embedder's first layers. They take an expression model's faces, and give feature maps."""

    embedder: EmbedderSpec
    last_layer: str

    @property
    def id(self) -> str:
        return f"{self.embedder.id}-{self.last_layer}"


@dataclass(frozen=True)
class ConvertedSpec:
    """A network that `mien models add` makes from a file of the user's."""

    id: str
    source: str


YUNET = ModelSpec(
    name="yunet",
    repository="opencv/face_detection_yunet",
    filename="face_detection_yunet_2023mar_int8bq.onnx",
    sha256="49f000ec501fef24739071fc7e68267d32209045b6822c0c72dce1da25726f10",
    licence="MIT",
)
SFACE = EmbedderSpec(
    name="sface",
    repository="opencv/face_recognition_sface",
    filename="face_recognition_sface_2021dec_int8bq.onnx",
    sha256="fb143eea07838aa532d1c95df5f69899974ea0140e1fba05e94204be13ed74ee",
    licence="Apache-2.0",
    dimensions=128,
    calibration=Calibration(centre=-0.0035, spread=0.1077),
    mean_face=Path(__file__).with_name("sface_mean_face.txt"),
)
SFACE_TRUNK = TrunkSpec(SFACE, "conv_9_relu")
MTCNN = tuple(ConvertedSpec(f"mtcnn-{net}", f"{net}.pt") for net in ("pnet", "rnet", "onet"))
REGISTRY = (YUNET, SFACE)
