"""Which face a photo is a photo of, and whether it is good enough."""

import numpy as np

from mien.core import geometry
from mien.core.arrays import Floats
from mien.core.errors import UnusablePhotoError
from mien.core.faces import Faces

# Blurred faces resemble one another, so a reference has to be better than a face in a video.
REFERENCE_QUALITY = 0.35
DOMINANCE = 1.7
MOST_FACES_LISTED = 12
# In the order of `Faces.merits`.
FAULTS = ("too small", "too blurred", "turned too far away", "partly hidden or out of the picture")


def choose_subject(faces: Faces, frame: Floats, pick: int | None = None) -> Faces:
    """The face numbered `pick` from the left, or else the one that clearly dominates `frame`."""
    if not len(faces):
        raise UnusablePhotoError("no face found")
    if pick is not None:
        if not 1 <= pick <= len(faces):
            raise UnusablePhotoError(f"there is no face {pick}; {_listing(faces)}")
        return faces[[pick - 1]]
    prominence = _prominence(faces, frame)
    first, *others = np.argsort(-prominence).tolist()
    if others and prominence[first] < DOMINANCE * prominence[others[0]]:
        raise UnusablePhotoError(
            f"{len(faces)} faces, and none is clearly the subject; "
            f"crop the photo, or enrol it on its own with --face N: {_listing(faces)}"
        )
    return faces[[first]]


def check_quality(subject: Faces, least: float) -> None:
    if subject.qualities[0] < least:
        merits = subject.merits[0] * (0.7, 1, 1, 1)  # a small face is blurred as a consequence
        raise UnusablePhotoError(f"the face is {FAULTS[merits.argmin()]}")


def _prominence(faces: Faces, frame: Floats) -> Floats:
    """Area, discounted for a face that is cut by the picture's edge, and for one off-centre.

    The second is by less than `DOMINANCE`, so that the middle of a row of equals does not win.
    """
    offsets = (geometry.centres(faces.boxes) - geometry.centres(frame)) / geometry.extents(frame)
    discount = np.interp(np.abs(offsets).max(axis=1), [0.08, 0.25], [1, 0.65])
    cut_off = (faces.boxes == frame).any(axis=1)
    prominence: Floats = geometry.areas(faces.boxes) * discount * np.where(cut_off, 0.7, 1)
    return prominence


def _listing(faces: Faces) -> str:
    centres = geometry.centres(faces.boxes[:MOST_FACES_LISTED])
    listed = [f"{number} at ({x:.0f}, {y:.0f})" for number, (x, y) in enumerate(centres, 1)]
    return "from the left, " + ", ".join(listed) + ", ..." * (len(faces) > MOST_FACES_LISTED)
