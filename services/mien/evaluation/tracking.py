"""Tracking, scored by py-motmetrics: IDF1 (Ristani et al., 2016) and identity switches."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

import motmetrics
import numpy as np

from mien.core import geometry
from mien.core.arrays import Floats
from mien.core.errors import DatasetError
from mien.core.results import Result
from mien.evaluation.progress import Progress, no_progress
from mien.evaluation.report import Plot, Report
from mien.evaluation.tables import finite, reading, whole
from mien.media.sources import files_below
from mien.media.video import VIDEO_SUFFIXES
from mien.pipeline import Mien

FOUND_IOU = 0.3  # labels are drawn looser than a face detector's boxes
OVERLAPS = np.linspace(0, 1, 21)
FIGURES = {"idf1": "idf1", "switches": "num_switches", "found": "recall"}


class Labels(NamedTuple):
    rows: Floats
    """In order of frame, from 0; then identity, left, top, right, bottom, and whether it counts."""
    complete: bool
    """Whether every face is labelled, so that any other is a false one."""


def read_labels(path: Path) -> Labels:
    """As OTB has them, for one face (Wu, Lim and Yang, 2013), or as MOTChallenge does."""
    rows, columns = [], 0
    layout = "'X Y WIDTH HEIGHT' on every line, or 'FRAME ID X Y WIDTH HEIGHT COUNTS' from frame 1"
    with reading(path, layout) as lines:
        for number, line in enumerate(lines, 1):
            columns = columns or len(line)
            frame, who, *rest = line[:7] if columns > 4 else [str(number), "1", *line, "1"]
            x, y, width, height, counts = map(finite, rest)
            if len(line) != columns or not whole(frame):
                raise ValueError("unlike the first line, or before the first frame")
            rows.append([whole(frame) - 1, finite(who), x, y, x + width, y + height, counts])
    return Labels(np.array(sorted(rows, key=lambda row: row[0])), complete=columns > 4)


def evaluate_tracking(root: Path, mien: Mien, progress: Progress = no_progress) -> Report:
    """Each video in `root` has its labels beside it, as NAME.txt."""
    tallies, curves = {}, {}
    for video in files_below(root, VIDEO_SUFFIXES):
        labels = read_labels(video.with_suffix(".txt"))
        frames = int(labels.rows[:, 0].max()) + 1
        results = list(progress(mien.analyze(video), frames))
        if len(results) < frames or (len(results) > frames and not labels.complete):
            raise DatasetError(f"{video} has {len(results)} frames, and labels for {frames}")
        tallies[video.stem] = tally(results, labels)
        curves[video.stem] = OVERLAPS, _success(results, labels)
    if not tallies:
        raise DatasetError(f"{root}: no videos here")
    plot = Plot("success", "overlap", "share of labels", curves)
    return Report("tracking", figures_of(tallies), [plot])


def tally(results: Iterable[Result], labels: Labels) -> motmetrics.MOTAccumulator:
    """A face that is on a label that does not count, such as a hidden one's, is left out."""
    events = motmetrics.MOTAccumulator(auto_id=True)
    for result in results:
        rows, overlaps = _overlaps(result, labels)
        counts = rows[:, 6] > 0
        best, best_counted = (each.max(axis=0, initial=0) for each in (overlaps, overlaps[counts]))
        kept = np.where(best >= FOUND_IOU, best_counted == best, labels.complete)
        distances = np.where(overlaps >= FOUND_IOU, 1 - overlaps, np.nan)[counts][:, kept]
        tracks = np.array([face.track for face in result.faces], int)
        events.update(rows[counts, 1].astype(int), tracks[kept], distances)
    return events


def _success(results: Iterable[Result], labels: Labels) -> Floats:
    """OTB's success curve: the share of labels that a face overlaps by more than each amount."""
    frames = (_overlaps(result, labels) for result in results)
    best = np.concatenate([each[rows[:, 6] > 0].max(axis=1, initial=0) for rows, each in frames])
    shares: Floats = (best > OVERLAPS[:, None]).sum(axis=1) / max(len(best), 1)
    return shares


def _overlaps(result: Result, labels: Labels) -> tuple[Floats, Floats]:
    """The frame's labels, and how much each overlaps each of its faces."""
    start, end = labels.rows[:, 0].searchsorted([result.frame, result.frame + 1])
    rows = labels.rows[start:end]
    boxes = np.reshape([face.box for face in result.faces], (-1, 4))
    return rows, geometry.iou(rows[:, 2:6], boxes)


def figures_of(tallies: Mapping[str, motmetrics.MOTAccumulator]) -> dict[str, float]:
    table = motmetrics.metrics.create().compute_many(
        list(tallies.values()),
        metrics=list(FIGURES.values()),
        names=list(tallies),
        generate_overall=True,
    )
    return {
        f"{video}_{name}": float(np.nan_to_num(table[metric][video]))
        for video in table.index
        for name, metric in FIGURES.items()
    }
