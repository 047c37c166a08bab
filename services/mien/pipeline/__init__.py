"""The Python API.

with Mien() as mien:
    mien.enroll("Ada", "ada.jpg")
    for result in mien.analyze("hall.mp4"):
        print(result.time, result.names)
"""

from typing import TYPE_CHECKING

from mien.core.errors import (
    GalleryError,
    MediaError,
    MienError,
    ModelError,
    SettingsError,
    UnknownPersonError,
    UnknownPhotoError,
    UnusablePhotoError,
)
from mien.core.expressions import Expression
from mien.core.results import Face, Pose, Result, Status, Verdict
from mien.media.camera import Camera
from mien.media.photos import from_bgr
from mien.pipeline.summary import Appearance, Summary
from mien.verification.records import Enrolment, Page, Person, Record

if TYPE_CHECKING:
    from mien.pipeline.engine import Mien

__all__ = [
    "Appearance",
    "Camera",
    "Enrolment",
    "Expression",
    "Face",
    "GalleryError",
    "MediaError",
    "Mien",
    "MienError",
    "ModelError",
    "Page",
    "Person",
    "Pose",
    "Record",
    "Result",
    "SettingsError",
    "Status",
    "Summary",
    "UnknownPersonError",
    "UnknownPhotoError",
    "UnusablePhotoError",
    "Verdict",
    "from_bgr",
]


def __getattr__(name: str) -> "type[Mien]":
    """The engine's libraries are slow to import, and a gateway or its client needs none of them."""
    if name != "Mien":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from mien.pipeline.engine import Mien

    return Mien
