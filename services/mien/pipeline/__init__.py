"""The Python API.

with Mien() as mien:
    mien.enroll("Ada", "ada.jpg")
    for result in mien.analyze("hall.mp4"):
        print(result.time, result.names)
"""

from mien.core.errors import (
    GalleryError,
    MediaError,
    MienError,
    ModelError,
    SettingsError,
    UnknownPersonError,
    UnusablePhotoError,
)
from mien.core.results import Face, Pose, Result, Status, Verdict
from mien.media.camera import Camera
from mien.media.photos import from_bgr
from mien.pipeline.engine import Mien
from mien.pipeline.summary import Appearance, Summary
from mien.verification.records import Person, Record
from mien.verification.verifier import Enrolment

__all__ = [
    "Appearance",
    "Camera",
    "Enrolment",
    "Face",
    "GalleryError",
    "MediaError",
    "Mien",
    "MienError",
    "ModelError",
    "Person",
    "Pose",
    "Record",
    "Result",
    "SettingsError",
    "Status",
    "Summary",
    "UnknownPersonError",
    "UnusablePhotoError",
    "Verdict",
    "from_bgr",
]
