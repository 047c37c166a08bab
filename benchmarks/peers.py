"""The two peers. Both use OpenCV's own classes, on the same weights as Mien and on every core.

Recipe: OpenCV's documented use, every face of every full-size frame.
Tuned: detect at 640 pixels wide, and embed only a face that was not there a frame ago.
"""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import cv2
import numpy as np
import onnx

from mien.core.arrays import unit
from mien.core.geometry import iou
from mien.core.settings import Settings
from mien.evaluation.subjects import most_central
from mien.models.cache import download, local_path
from mien.models.graph import Graph
from mien.models.registry import SFACE, YUNET

DOCUMENTED_THRESHOLD = 0.363


class Found(NamedTuple):
    box: np.ndarray
    score: float
    person: str | None
    similarity: float


class Peer:
    def __init__(self) -> None:
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)
        settings = Settings()
        with TemporaryDirectory() as scratch:
            yunet, sface = (
                local_path(spec, settings) or download(spec, Path(scratch), settings)
                for spec in (YUNET, SFACE)
            )
            graph = Graph(sface)  # OpenCV cannot load this one as it is published
            graph.fold_quantised_weights()
            onnx.save(graph.to_model([1, 3, 112, 112], [1, 128]), f"{scratch}/sface.onnx")
            self._detector = cv2.FaceDetectorYN.create(str(yunet), "", (320, 320), 0.7)
            self._recogniser = cv2.FaceRecognizerSF.create(f"{scratch}/sface.onnx", "")
        self._names: list[str] = []
        self._vectors: list[np.ndarray] = []
        self._gallery = np.empty((0, 128))

    def enroll(self, people) -> None:
        for name, photos in people.items():
            image = cv2.imread(str(photos[0]))
            if len(rows := self._detect(image)):
                self._names.append(name)
                self._vectors.append(self._embed(image, rows[_central(rows, image)]))
        self._gallery = np.array(self._vectors)

    def photo(self, path: Path) -> list[Found]:
        return self._every_face(cv2.imread(str(path)))

    def central_person(self, path: Path) -> str | None:
        image = cv2.imread(str(path))
        rows = self._detect(image)
        return self._name(image, rows[_central(rows, image)]).person if len(rows) else None

    def recipe(self, video: Path) -> list[list[Found]]:
        return [self._every_face(frame) for frame in _frames(video)]

    def tuned(self, video: Path) -> list[list[Found]]:
        results: list[list[Found]] = [[]]
        for frame in _frames(video):
            scale = min(640 / frame.shape[1], 1)
            rows = self._detect(cv2.resize(frame, None, fx=scale, fy=scale) if scale < 1 else frame)
            rows[:, :14] /= scale
            before, boxes = results[-1], _boxes(rows)
            overlaps = iou(boxes, np.array([face.box for face in before]).reshape(-1, 4))
            results.append(
                [
                    before[fits.argmax()]._replace(box=box)
                    if fits.max(initial=0) > 0.3
                    else self._name(frame, row)
                    for row, box, fits in zip(rows, boxes, overlaps, strict=True)
                ]
            )
        return results[1:]

    def _every_face(self, image) -> list[Found]:
        return [self._name(image, row) for row in self._detect(image)]

    def _detect(self, image) -> np.ndarray:
        self._detector.setInputSize((image.shape[1], image.shape[0]))
        _, rows = self._detector.detect(image)
        return np.empty((0, 15), np.float32) if rows is None else rows

    def _embed(self, image, row) -> np.ndarray:
        return unit(self._recogniser.feature(self._recogniser.alignCrop(image, row))[0])

    def _name(self, image, row) -> Found:
        similarities = self._gallery @ self._embed(image, row)
        best = similarities.argmax()
        person = self._names[best] if similarities[best] >= DOCUMENTED_THRESHOLD else None
        return Found(_boxes(row[None])[0], float(row[14]), person, float(similarities[best]))


def _boxes(rows) -> np.ndarray:
    return np.hstack([rows[:, :2], rows[:, :2] + rows[:, 2:4]])


def _central(rows, image) -> int:
    return most_central(_boxes(rows), np.array([0, 0, image.shape[1], image.shape[0]]))


def _frames(video: Path) -> Iterator[np.ndarray]:
    capture = cv2.VideoCapture(str(video))
    while (read := capture.read())[0]:
        yield read[1]
    capture.release()
