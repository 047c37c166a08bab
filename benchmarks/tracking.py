"""The trackers, on the same detections: OTB's two clips, and generated scenes."""

import itertools
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

import numpy as np

from benchmarks.common import data_folder, loop_clip, race, report, sitcom_gallery
from benchmarks.scenes import write_scenes
from mien.core import geometry
from mien.core.faces import Sighting
from mien.core.results import Result, describe
from mien.core.settings import TrackerName
from mien.evaluation.tracking import figures_of, read_labels, tally
from mien.media.video import VideoFile
from mien.pipeline import Mien
from mien.tracking.appearance import fnet_looks
from mien.tracking.assignment import cheapest_pairs
from mien.tracking.lookalikes import LookalikeTracker
from mien.tracking.tracker import LOST_SECONDS, FaceTracker


def by_overlap(sightings: list[Sighting]) -> list[Result]:
    """The IoU-only peer, which waits for a lost face for as long as the default does."""
    numbers, last, results = itertools.count(1), {}, []
    for seen in sightings:
        last = {track: at for track, at in last.items() if seen.time - at[0] <= LOST_SECONDS}
        known, boxes = list(last), np.reshape([box for _, box in last.values()], (-1, 4))
        pairs = cheapest_pairs(1 - geometry.iou(seen.faces.boxes, boxes), 0.7)
        tracks = [known[pairs[r]] if r in pairs else next(numbers) for r in range(len(seen.faces))]
        last |= {
            track: (seen.time, box) for track, box in zip(tracks, seen.faces.boxes, strict=True)
        }
        faces = zip(describe(seen.faces, ()), tracks, strict=True)
        results.append(Result("", seen.frame, seen.time, [replace(f, track=t) for f, t in faces]))
    return results


def compare(mien: Mien, folder: Path, *, each_video: bool, least: float | None = None) -> None:
    stages, looks = mien.stages, fnet_looks(mien.runtime)

    def through(new_tracker):
        return lambda seen: stages.name_tracks(map(new_tracker().update, seen), "", live=False)

    trackers = {
        "motion": through(FaceTracker),
        "motion-fnet": through(lambda: FaceTracker(looks)),
        "fnet": through(lambda: LookalikeTracker(looks)),
        "IoU only": by_overlap,
    }
    tallies = {name: {} for name in trackers}
    for video in sorted(folder.glob("*.mp4")):
        sightings = list(stages.new_follower(False).follow(VideoFile(video).frames()))
        for name, track in trackers.items():
            tallies[name][video.stem] = tally(
                track(sightings), read_labels(video.with_suffix(".txt"))
            )
    for name, each in tallies.items():
        for figure, value in figures_of(each).items():
            if figure.startswith("OVERALL") != each_video:
                is_headline = (name, figure) == ("motion", "OVERALL_idf1")
                report(f"{name}: {figure}", value, least=least if is_headline else None)


def speed(data: Path) -> None:
    with sitcom_gallery(data) as (mien, scratch), ExitStack() as engines:
        frames = loop_clip(data / "videos/sitcom_720p.mp4", 1000, clip := scratch / "looped.mp4")
        runners = {
            name: partial(
                _count, engines.enter_context(Mien(data=mien.settings.data, tracker=name)), clip
            )
            for name in get_args(TrackerName)
        }
        for name, seconds in race(3, **runners).items():
            report(f"{name}: the sitcom's frames a second", frames / seconds)


def _count(mien: Mien, clip: Path) -> int:
    return sum(1 for _ in mien.analyze(clip))


def main() -> None:
    speed(data_folder())
    with TemporaryDirectory() as scratch, Mien(data=scratch) as mien:
        compare(mien, data_folder() / "tracking", each_video=True)
        write_scenes(data_folder(), Path(scratch, "scenes"))
        compare(mien, Path(scratch, "scenes"), each_video=False, least=0.95)


if __name__ == "__main__":
    main()
