"""Each of the console's features through HTTP, beside Python, at a usual size and at ten times it.

Further arguments choose among the features, and `stack` puts both on a stack. Cameras always are.
The galleries repeat real crops, so 100,000 people take 2.7 GB of disk, and thrice that to forget.
"""

import io
import sys
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import count, cycle, islice, product
from pathlib import Path
from random import Random

import av
import httpx2

from benchmarks.common import data_folder, loop_clip, race, report, save_scaled, sitcom_gallery
from mien.console.spreadsheet import csv_of
from mien.media.playback import playable_copy
from mien.media.video import VideoFile
from mien.pipeline.interface import Interface
from mien.verification.gallery import Gallery
from mien.verification.records import Record
from tests.cameras import RtspCamera
from tests.servers import WITHOUT_TRAINING, Console, Stack, eventually

USUAL_SIZES = {"photo": 1.2, "video": 600, "conversion": 600, "cameras": 1, "people": 10_000}
CLIP = "videos/sitcom_720p.mp4"
PAGE = {"limit": 48, "covers": True}


@dataclass
class Bench:
    data: Path
    scratch: Path
    gallery: Gallery
    mien: Interface
    http: httpx2.Client

    def people(self, size: int) -> None:
        folders = [path.name.split("_") for path in self.data.glob("lfw/images/*_*")]
        firsts, lasts = (sorted({words[at] for words in folders}) for at in (0, -1))
        names = [" ".join(pair) for pair in product(firsts, lasts)]
        portraits = cycle([record.portraits for record in self.gallery.records()])
        self.gallery.add(map(Record, Random(0).sample(names, size), portraits))
        last_names = [each.name for each in self.gallery.people()[-49:]]
        for label, query in {
            "the first page": {},
            "the last page": {"after": last_names[0]},
            "search, many matches": {"text": "an"},
            "search, one match": {"text": last_names[-1]},
        }.items():
            compare(
                f"{size:,} people, {label}",
                partial(self.mien.find_people, **query, **PAGE),
                partial(self.http.get, "people", params=query | PAGE),
            )
        photo, new, old = self.data / "photos/obama.jpg", map(str, count()), map(str, count())
        compare(
            f"{size:,} people, enrol",
            lambda: self.mien.enroll(next(new), photo),
            lambda: self.upload("photos", photo, name=next(new)),
        )
        compare(
            f"{size:,} people, forget",
            lambda: self.mien.forget(next(old)),
            lambda: self.http.delete("person", params={"name": next(old)}),
            rounds=1,
        )

    def photo(self, megapixels: float) -> None:
        photo = save_scaled(self.data / "photos/obama.jpg", megapixels, self.scratch / "a.jpg")
        compare(
            f"{megapixels} megapixels, analyse",
            partial(self.mien.analyze_photo, photo),
            partial(self.upload, "analyze", photo),
        )

    def video(self, length: int) -> None:
        def write_results():
            results.write_text("\n".join(each.to_json() for each in self.mien.analyze(video)))

        video, results = self.scratch / "a.mp4", self.scratch / "a.jsonl"
        label = f"{loop_clip(self.data / CLIP, length, video):,} frames"
        compare(f"{label}, analyse", write_results, partial(self.upload, "analyze", video), 1)
        compare(
            f"{label}, as CSV",
            lambda: list(csv_of(io.BytesIO(results.read_bytes()))),
            partial(self.upload, "csv", results),
        )

    def conversion(self, length: int) -> None:
        video = self.scratch / "a.mp4"
        compare(
            f"{loop_clip(self.data / CLIP, length, video):,} frames, convert",
            lambda: list(playable_copy(VideoFile(video))),
            partial(self.upload, "playable", video),
            rounds=1,
        )

    def cameras(self, size: int) -> None:
        with av.open(self.data / CLIP) as clip:
            frames = [each.to_ndarray(format="rgb24") for each in islice(clip.decode(video=0), 40)]
        with RtspCamera(frames, fps=4) as camera:
            for number in range(size):
                self.mien.add_camera(str(number), camera.url)
            eventually(lambda: {each.state for each in self.mien.cameras()} == {"live"}, 60)
            for label, python, route in (
                ("a picture", partial(self.mien.preview, "0"), "camera/preview?name=0"),
                ("the latest events", self.mien.latest_events, "events"),
            ):
                compare(f"{size} cameras, {label}", python, partial(self.http.get, route), 31)

    def upload(self, route: str, path: Path, **fields) -> httpx2.Response:
        with path.open("rb") as file:
            return self.http.post(route, files={"file": file}, data=fields)


def compare(label, python, http, rounds=9) -> None:
    times = race(rounds, Python=python, HTTP=lambda: http().raise_for_status())
    for name, time in times.items():
        report(f"{label}: {name}, ms", round(1000 * time, 1))


def measure(feature: str, size: float, on_stack: bool) -> None:
    with sitcom_gallery(data := data_folder()) as (engine, scratch), ExitStack() as running:
        variables = {"MIEN_DATA": engine.settings.data, "log": scratch / "log"}
        server = Stack(*WITHOUT_TRAINING, **variables) if on_stack else Console(**variables)
        http = running.enter_context(running.enter_context(server).http())
        mien = running.enter_context(server.client()) if on_stack else engine
        getattr(Bench(data, scratch, engine.gallery, mien, http), feature)(size)


def main() -> None:
    words = set(sys.argv[2:])
    for feature, usual in USUAL_SIZES.items():
        if feature in words or not words & USUAL_SIZES.keys():
            for size in (usual, 10 * usual):
                measure(feature, size, "stack" in words or feature == "cameras")


if __name__ == "__main__":
    main()
