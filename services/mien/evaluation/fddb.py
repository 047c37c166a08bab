"""Detection on FDDB (Jain and Learned-Miller, 2010): the discrete score, boxes against ellipses."""

import math
from pathlib import Path
from typing import NamedTuple

import cv2
import lap
import numpy as np

from mien.core.arrays import Flags, Floats
from mien.core.concurrency import map_ordered
from mien.core.errors import DatasetError
from mien.core.stages import Detector
from mien.detection.detector import SURE_SCORE
from mien.evaluation.progress import Progress, no_progress
from mien.evaluation.report import Plot, Report
from mien.evaluation.tables import finite, reading, whole
from mien.media.photos import read_photo

MIN_OVERLAP = 0.5


class Ellipse(NamedTuple):
    major_radius: float
    minor_radius: float
    angle: float
    x: float
    y: float


def read_fddb(root: Path) -> dict[Path, list[Ellipse]]:
    labels = {}
    for fold in sorted(root.glob("FDDB-folds/*-ellipseList.txt")):
        with reading(fold, "a photo's name, its number of faces, and an ellipse for each") as rows:
            for (name,) in rows:
                (count,) = next(rows)
                labels[root / "originalPics" / f"{name}.jpg"] = [
                    _ellipse(next(rows)) for _ in range(whole(count))
                ]
    if not any(labels.values()):
        raise DatasetError(f"{root}: no faces in FDDB-folds/*-ellipseList.txt")
    return labels


def _ellipse(fields: list[str]) -> Ellipse:
    major_radius, minor_radius, angle, x, y, *score = map(finite, fields)
    if len(score) > 1 or min(major_radius, minor_radius) < 0:
        raise ValueError("not an ellipse")
    return Ellipse(major_radius, minor_radius, angle, x, y)


def evaluate_fddb(root: Path, detector: Detector, progress: Progress = no_progress) -> Report:
    """The curve reaches as far as the detector's least score."""
    labels = read_fddb(root)

    def judge(path: Path) -> tuple[Floats, Flags]:
        picture = read_photo(path)
        faces = detector.detect(picture)
        return faces.scores, hits(faces.boxes, labels[path], picture.width, picture.height)

    judged = list(progress(map_ordered(judge, labels), len(labels)))
    scores, right = (np.concatenate(column) for column in zip(*judged, strict=True))
    faces = sum(map(len, labels.values()))
    ranked, sure = right[np.argsort(-scores)], scores >= SURE_SCORE
    false_positives, recall = (~ranked).cumsum(), ranked.cumsum() / faces
    figures = {
        "photos": len(labels),
        "faces": faces,
        "recall_at_default_score": int((right & sure).sum()) / faces,
        "false_positives_at_default_score": int((~right & sure).sum()),
        "recall_at_one_false_in_ten_photos": float(
            recall[false_positives <= len(labels) / 10].max(initial=0)
        ),
    }
    curve = {"discrete": (false_positives.astype(float), recall)}
    return Report("fddb", figures, [Plot("roc", "false positives", "true positive rate", curve)])


def hits(boxes: Floats, ellipses: list[Ellipse], width: int, height: int) -> Flags:
    """Which boxes are matched, one to one, with an ellipse that they overlap by half."""
    if not len(boxes) or not ellipses:
        return np.zeros(len(boxes), bool)
    overlaps = np.zeros((len(boxes), len(ellipses)))
    for column, (major, minor, angle, x, y) in enumerate(ellipses):
        mask = np.zeros((height, width), np.uint8)
        cv2.ellipse(mask, ((x, y), (2 * major, 2 * minor), math.degrees(angle)), 1, cv2.FILLED)
        for row, (x1, y1, x2, y2) in enumerate(boxes.round().astype(int)):
            inside = mask[y1:y2, x1:x2]
            shared = np.count_nonzero(inside)
            overlaps[row, column] = shared / (inside.size + np.count_nonzero(mask) - shared or 1)
    _, chosen, _ = lap.lapjv(1 - overlaps, extend_cost=True)
    matched: Flags = (chosen >= 0) & (overlaps[np.arange(len(boxes)), chosen] > MIN_OVERLAP)
    return matched
