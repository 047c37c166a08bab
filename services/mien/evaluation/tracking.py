"""Tracking on OTB sequences (Wu, Lim and Yang, 2013), which label one face in each frame."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from mien.core import geometry
from mien.core.arrays import Floats
from mien.core.errors import DatasetError
from mien.core.results import Result
from mien.evaluation.report import Plot, Progress, Report, no_progress
from mien.evaluation.tables import reading
from mien.media.sources import files_below
from mien.media.video import VIDEO_SUFFIXES
from mien.pipeline import Mien

FOUND_IOU = 0.3  # OTB's boxes are drawn looser than a face detector's
OVERLAPS = np.linspace(0, 1, 21)


def read_boxes(path: Path) -> Floats:
    with reading(path, "'X Y WIDTH HEIGHT'") as rows:
        boxes = np.array([[float(x), float(y), float(w), float(h)] for x, y, w, h in rows])
    boxes = boxes.reshape(-1, 4)
    boxes[:, 2:] += boxes[:, :2]
    return boxes


def evaluate_tracking(root: Path, mien: Mien, progress: Progress = no_progress) -> Report:
    """Each video in `root` has its labels beside it, as NAME.txt."""
    figures: dict[str, float] = {}
    curves = {}
    for video in files_below(root, VIDEO_SUFFIXES):
        truth = read_boxes(video.with_suffix(".txt"))
        results = list(progress(mien.analyze(video), len(truth)))
        if len(results) != len(truth):
            raise DatasetError(f"{video} has {len(results)} frames, and {len(truth)} labels")
        scores, success = score_sequence(results, truth)
        figures |= {f"{video.stem}_{name}": value for name, value in scores.items()}
        curves[video.stem] = OVERLAPS, success
    if not curves:
        raise DatasetError(f"{root}: no videos here")
    return Report("tracking", figures, [Plot("success", "overlap", "share of frames", curves)])


def score_sequence(results: Sequence[Result], truth: Floats) -> tuple[dict[str, float], Floats]:
    """The figures, and OTB's success curve.

    Mien is not shown the first box, so a frame counts its face that best overlaps the label.
    """
    overlaps, tracks = np.zeros(len(truth)), []
    for frame, (result, box) in enumerate(zip(results, truth, strict=True)):
        if result.faces:
            fits = geometry.iou(np.array([face.box for face in result.faces]), box[None])[:, 0]
            overlaps[frame] = fits.max()
            if fits.max() >= FOUND_IOU:
                tracks.append(result.faces[fits.argmax()].track)
    success = (overlaps > OVERLAPS[:, None]).mean(axis=1)
    figures = {
        "found": len(tracks) / len(truth),
        "success_area": float(success.mean()),
        "switches": sum(before != after for before, after in pairwise(tracks)),
        "in_longest_track": max(Counter(tracks).values(), default=0) / max(len(tracks), 1),
    }
    return figures, success
