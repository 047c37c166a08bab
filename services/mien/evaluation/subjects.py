"""Embedding data sets whose every photo is centred on one face."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mien.core import geometry
from mien.core.arrays import Floats
from mien.core.concurrency import map_ordered
from mien.core.errors import DatasetError
from mien.core.faces import Faces
from mien.core.stages import Detector, Embedder
from mien.evaluation.progress import Progress, no_progress
from mien.media.photos import Photo, read_photo


def most_central(boxes: Floats, frame: Floats) -> int:
    """The box that best covers the middle half of the frame."""
    middle = (frame + np.tile(geometry.centres(frame), 2)) / 2
    return int(geometry.iou(boxes, middle[None]).argmax())


def central_face(photo: Photo, detector: Detector) -> Faces:
    """One face, or none."""
    faces = detector.detect(picture := read_photo(photo))
    return faces[[most_central(faces.boxes, picture.box)]] if len(faces) else faces


@dataclass(frozen=True)
class SubjectEmbedder:
    detector: Detector
    embedder: Embedder
    progress: Progress = no_progress

    def embed(self, paths: Sequence[Path]) -> Floats:
        """Each photo's central face, as `verify` embeds it. Zeros where no face is found."""
        vectors = list(self.progress(map_ordered(self._embed, paths), len(paths)))
        found = next((vector for vector in vectors if vector is not None), None)
        if found is None:
            raise DatasetError("no face was found in any photo")
        return np.array([found * 0 if vector is None else vector for vector in vectors])

    def _embed(self, path: Path) -> Floats | None:
        if not len(face := central_face(path, self.detector)):
            return None
        return self.embedder.embed(face.crops, face.yaws, mirrored=True).ravel()
