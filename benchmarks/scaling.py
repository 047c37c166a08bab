"""Each feature through Python, the command and gRPC, at its usual size and at ten times that.

No setting was chosen on these inputs: they are the half of LFW that the calibration did not see,
a clip that the video settings did not, and a portrait that no other benchmark uses.
"""

import shutil
import statistics
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from benchmarks.common import (
    command,
    data_folder,
    enrol_vectors,
    is_wanted,
    loop_clip,
    save_scaled,
    scratch_engine,
    seconds,
    unseen_people,
)
from mien.core.arrays import unit
from mien.models.registry import SFACE
from mien.pipeline import Mien
from mien.pipeline.interface import Interface
from mien.training.client import TrainingClient
from tests.servers import Stack

ROUNDS = 3
LONG_SECONDS = 4  # a task this long is timed once
KNOWN = "Known"


@dataclass(frozen=True)
class Task:
    size: str
    call: Callable[[Interface], object]
    arguments: Sequence[object]
    undo: Callable[[], object] = lambda: None


class Tasks:
    """Each public method makes a feature's task, at so many times the usual size."""

    def __init__(self, data: Path, mien: Mien, scratch: Path) -> None:
        self._data, self._mien, self._scratch = data, mien, scratch
        people = unseen_people(data)
        self._photos = [photos[0] for photos in people.values()]
        self._pairs = {name: photos[:2] for name, photos in people.items() if len(photos) > 1}
        self._of_one = max(people.values(), key=len)
        self._portrait = data / "photos/biden.jpg"
        mien.enroll(KNOWN, self._portrait)

    def enrol_people(self, times: int) -> Task:
        folder = self._folder_of(self._usable(self._photos, 10 * times))
        return Task(
            f"{10 * times} people",
            lambda mien: len(mien.enroll_folder(folder)),
            ["enroll", "--from", folder],
            self._forget_newcomers,
        )

    def enrol_one_person(self, times: int) -> Task:
        photos = self._usable(self._of_one, times)
        return Task(
            f"{len(photos)} of their photos",
            lambda mien: mien.enroll("New", *photos),
            ["enroll", "New", *photos],
            self._forget_newcomers,
        )

    def verify_two_photos(self, times: int) -> Task:
        photo = self._portrait_of(1.2 * times)
        return Task(
            f"{1.2 * times:g} megapixels",
            lambda mien: mien.verify(photo, photo),
            ["verify", photo, photo],
        )

    def analyse_a_portrait(self, times: int) -> Task:
        return _analysis(f"{1.2 * times:g} megapixels", self._portrait_of(1.2 * times))

    def analyse_a_group(self, times: int) -> Task:
        tiles = [np.asarray(Image.open(photo)) for photo in self._photos[: 6 * times]]
        rows = [np.hstack(tiles[start : start + 6]) for start in range(0, len(tiles), 6)]
        Image.fromarray(np.vstack(rows)).save(group := self._scratch / "group.jpg", quality=92)
        return _analysis(f"{len(tiles)} people", group)

    def analyse_a_folder(self, times: int) -> Task:
        return _analysis(f"{30 * times} photos", self._folder_of(self._photos[: 30 * times]))

    def analyse_a_video(self, times: int, *, expression: bool = False) -> Task:
        clip, looped = self._data / "videos/expressions_360p.mp4", self._scratch / "looped.mp4"
        frames = loop_clip(clip, times * loop_clip(clip, 1, looped), looped)
        return _analysis(f"{frames:,} frames", looped, expression=expression)

    def expression_in_a_video(self, times: int) -> Task:
        return self.analyse_a_video(times, expression=True)

    def expression_in_a_folder(self, times: int) -> Task:
        folder = self._folder_of(self._photos[: 30 * times])
        return _analysis(f"{30 * times} photos", folder, expression=True)

    def train_an_embedder(self, times: int) -> Task:
        """One epoch of `distil`, from the photos to the registered model."""
        folder, options = self._scratch / f"people-{times}", {"epochs": 1}
        for name, photos in islice(self._pairs.items(), 40 * times):
            _copy(photos, folder / name)

        def call(mien: Interface) -> float:
            if isinstance(mien, TrainingClient):
                *_, ended = mien.follow(mien.submit("distil", folder, options=options).id)
            else:
                from mien.training.run import train  # the other tasks run without torch

                ended = train(mien, "distil", folder, options=options)
            return ended.report.figures["active_model_accuracy"]

        arguments = ["train", "distil", folder, "--epochs", "1", "--out", self._scratch]
        return Task(f"{80 * times} photos", call, arguments)

    def gallery_identify(self, times: int) -> Task:
        return _analysis(self._fill_gallery(times), self._portrait)

    def gallery_verify(self, times: int) -> Task:
        return Task(
            self._fill_gallery(times),
            lambda mien: mien.verify_person(KNOWN, self._portrait),
            ["verify", "--person", KNOWN, self._portrait],
        )

    def gallery_list(self, times: int) -> Task:
        return Task(self._fill_gallery(times), lambda mien: mien.people(), ["people", "list"])

    def gallery_find(self, times: int) -> Task:
        return Task(
            self._fill_gallery(times),
            lambda mien: mien.find_people("77", limit=50),
            ["people", "find", "77"],
        )

    def gallery_export(self, times: int) -> Task:
        file = self._scratch / "gallery.mien"
        return Task(
            self._fill_gallery(times),
            lambda mien: mien.export_people(file),
            ["people", "export", file],
            file.unlink,
        )

    def _fill_gallery(self, times: int) -> str:
        """The smaller gallery is the start of the larger, so enrolling adds only the rest."""
        shape = 10_000 * times, SFACE.dimensions
        if len(self._mien.people()) < shape[0]:
            random = np.random.default_rng(0)
            enrol_vectors(self._mien, unit(random.standard_normal(shape, np.float32)))
        return f"{shape[0]:,} people"

    def _usable(self, photos: Sequence[Path], count: int) -> list[Path]:
        """Enrolment refuses a few, which would end a call with an error."""
        spare = {str(at): [photo] for at, photo in enumerate(photos[: count + 10])}
        with scratch_engine() as mien:
            outcomes = zip(photos, mien.enroll_each(spare), strict=False)
            return [photo for photo, each in outcomes if not isinstance(each, Exception)][:count]

    def _folder_of(self, photos: Sequence[Path]) -> Path:
        shutil.rmtree(folder := self._scratch / "photos", ignore_errors=True)
        return _copy(photos, folder)

    def _portrait_of(self, megapixels: float) -> Path:
        return save_scaled(self._portrait, megapixels, self._scratch / "portrait.jpg")

    def _forget_newcomers(self) -> None:
        self._mien.forget(*(each.name for each in self._mien.people() if each.name != KNOWN))


def _copy(photos: Sequence[Path], folder: Path) -> Path:
    folder.mkdir(parents=True)
    for photo in photos:
        shutil.copy(photo, folder)
    return folder


def _analysis(size: str, source: Path, *, expression: bool = False) -> Task:
    return Task(
        size,
        lambda mien: list(mien.analyze(source, expression=expression)),
        ["analyze", source, *["--expression"] * expression],
    )


def measure(task: Task, mien: Mien, client: Interface) -> dict[str, float]:
    """The median times. A first round warms up, and checks that the stack's answer is the same."""
    answers = []
    for each in (mien, client):
        first = seconds(lambda each=each: answers.append(task.call(each)))
        task.undo()
    assert answers[0] == answers[1]
    ways = {
        "Python": partial(task.call, mien),
        "command": partial(command, *task.arguments, "--data", mien.settings.data),
        "gRPC": partial(task.call, client),
    }
    laps = {way: [] for way in ways}
    for way in list(ways) * (1 if first > LONG_SECONDS else ROUNDS):
        laps[way].append(seconds(ways[way]))
        task.undo()
    return {way: statistics.median(times) for way, times in laps.items()}


def main() -> None:
    data = data_folder()
    features = [name for name in vars(Tasks) if not name.startswith("_") and is_wanted(name)]
    with ExitStack() as held:
        mien = held.enter_context(scratch_engine())
        scratch = Path(held.enter_context(TemporaryDirectory()))
        stack = Stack(MIEN_DATA=mien.settings.data, log=scratch / "log")
        client = held.enter_context(TrainingClient(held.enter_context(stack).address))
        tasks = Tasks(data, mien, scratch)
        # The gallery only grows, so whatever needs a small one comes first.
        plan = [(name, times) for name in features for times in (1, 10)]
        plan.sort(key=lambda each: each[1] * each[0].startswith("gallery"))
        print(f"{'milliseconds':<44}{'Python':>10}{'command':>10}{'gRPC':>10}")
        for name, times in plan:
            task = getattr(tasks, name)(times)
            cells = (f"{1000 * time:>10,.0f}" for time in measure(task, mien, client).values())
            print(f"{name.replace('_', ' '):<26}{task.size:<18}{''.join(cells)}", flush=True)


if __name__ == "__main__":
    main()
