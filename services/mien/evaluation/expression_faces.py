"""A set's faces, framed as the pipeline frames them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self, cast

import cv2
import numpy as np

from mien.core.arrays import Flags, Floats, Integers, Pixels
from mien.core.faces import Detections
from mien.core.picture import Picture, RgbPicture
from mien.core.stages import Detector
from mien.detection.alignment import align
from mien.detection.detector import PhotoDetector
from mien.detection.search import FAINT_SCORE
from mien.detection.yunet import YuNet
from mien.evaluation.expression_layouts import Example
from mien.evaluation.progress import Progress, no_progress
from mien.evaluation.splits import Split
from mien.evaluation.subjects import most_central
from mien.evaluation.unreadable import map_readable, stop
from mien.expression.framing import grey
from mien.media.photos import read_photo
from mien.media.sources import ErrorHandler
from mien.models.registry import YUNET
from mien.models.runtime import Runtime

# The detector misses many faces that are small, grey and cropped tight, so those are enlarged.
LEAST_SIDE, MARGIN = 160, 32
LEAST_FACE = 16  # which has such a picture swept at its full size
# The median landmarks of FER2013's training faces, as shares of the picture.
USUAL_LANDMARKS = np.array([[0.32, 0.4], [0.68, 0.4], [0.5, 0.6], [0.355, 0.75], [0.645, 0.75]])


class LabelledFace(NamedTuple):
    crop: Pixels
    label: int
    votes: tuple[float, ...]
    split: Split


@dataclass(frozen=True)
class LabelledFaces:
    crops: Pixels
    """(n, 112, 112), grey."""
    labels: Integers
    votes: Floats
    """(n, 7); zeros where there are none."""
    splits: Integers

    @classmethod
    def stack(cls, faces: Iterable[LabelledFace]) -> Self:
        crops, labels, votes, splits = zip(*faces, strict=True)
        return cls(np.array(crops), np.array(labels), np.array(votes, np.float32), np.array(splits))

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: Flags | Integers | slice) -> Self:
        return type(self)(*(column[rows] for column in vars(self).values()))

    def of(self, split: Split) -> Self:
        return self[self.splits == split]


def frame_faces(
    examples: Sequence[Example], runtime: Runtime, progress: Progress = no_progress
) -> LabelledFaces:
    return LabelledFaces.stack(progress(frame_each(examples, runtime), len(examples)))


def frame_each(
    examples: Iterable[Example], runtime: Runtime, on_error: ErrorHandler = stop
) -> Iterator[LabelledFace]:
    detector = PhotoDetector(YuNet(runtime.load(YUNET)), LEAST_FACE, FAINT_SCORE)

    def framed(example: Example) -> LabelledFace:
        assert example.split is not None
        return LabelledFace(_crop(detector, example), example.label, example.votes, example.split)

    return map_readable(framed, examples, on_error)


def resized(picture: Picture, side: int) -> Pixels:
    """With its shorter side from this long to four times that, unless it is a mere strip."""
    shorter, longer = sorted((picture.width, picture.height))
    zoom = min(max(shorter, side), 4 * side) / shorter
    zoom = max(min(zoom, 16 * side / longer), 1 / shorter)
    method = cv2.INTER_CUBIC if zoom > 1 else cv2.INTER_AREA
    pixels = cv2.resize(picture.to_rgb(), None, fx=zoom, fy=zoom, interpolation=method)
    return cast(Pixels, pixels)


def _crop(detector: Detector, example: Example) -> Pixels:
    """Where no face is found, the photo is taken to be a tight crop of one."""
    pixels = resized(read_photo(example.photo), LEAST_SIDE)
    framed = RgbPicture(np.pad(pixels, [(MARGIN, MARGIN)] * 2 + [(0, 0)], "edge"))
    if not len(faces := detector.detect(framed)):
        landmarks = USUAL_LANDMARKS * pixels.shape[1::-1] + MARGIN
        faces = align(framed, Detections(framed.box[None], np.ones(1), landmarks[None]))
    return grey(faces.crops[most_central(faces.boxes, framed.box)])
