"""What the benchmarks share: their argument, their clock and their report."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import av
from PIL import Image, ImageOps

from mien.core.arrays import Floats
from mien.evaluation.folders import PhotosByPerson, people_in
from mien.evaluation.open_set import halves
from mien.models.registry import SFACE
from mien.pipeline import Mien
from mien.verification.records import Portrait, Record

MIEN = Path(sys.executable).with_name("mien")


def data_folder() -> Path:
    if len(sys.argv) < 2 or not Path(sys.argv[1]).is_dir():
        sys.exit("name the folder of evaluation data; docs/benchmarks.md gives its layout")
    return Path(sys.argv[1])


def is_wanted(name: str) -> bool:
    """Words after the folder choose among a benchmark's parts."""
    return any(word in name for word in sys.argv[2:] or [""])


@contextmanager
def sitcom_gallery(data: Path) -> Iterator[tuple[Mien, Path]]:
    """An engine that knows the sitcom's six people, and a scratch folder."""
    with TemporaryDirectory() as scratch, Mien(data=Path(scratch, "gallery")) as mien:
        mien.enroll_folder(data / "videos/sitcom_people")
        yield mien, Path(scratch)


@contextmanager
def scratch_engine(**settings) -> Iterator[Mien]:
    with TemporaryDirectory() as scratch, Mien(data=scratch, **settings) as mien:
        yield mien


def enrol_vectors(mien: Mien, vectors: Iterable[Floats]) -> None:
    """Each as a person without a crop, named by its place."""
    mien.gallery.add(
        Record(str(row), [Portrait(b"", b"", "", 1, {SFACE.id: vector})])
        for row, vector in enumerate(vectors)
    )


def unseen_people(data: Path) -> PhotosByPerson:
    """The half of LFW that the calibration did not see."""
    return halves(people_in(data / "lfw"))[1]


def small_photos(data: Path) -> list[Path]:
    return sorted(data.glob("lfw/images/*/*.jpg"))[::30]


def save_twelve_megapixels(photo: Path, target: Path) -> None:
    Image.open(photo).resize((3100, 3880)).save(target, quality=92)


def save_scaled(photo: Path, megapixels: float, target: Path) -> Path:
    with Image.open(photo) as image:
        scale = (1e6 * megapixels / image.width / image.height) ** 0.5
        ImageOps.scale(image, scale).save(target, quality=92)
    return target


def command(*arguments: object) -> bytes:
    """Run `mien` to a good end, and give its output."""
    return subprocess.run([MIEN, *arguments], capture_output=True, check=True).stdout


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def race(rounds: int, **runners: Callable[[], object]) -> dict[str, float]:
    """Each runner's median time. They take turns, so that a slow spell falls on all."""
    laps = [{name: seconds(run) for name, run in runners.items()} for _ in range(rounds)]
    return {name: statistics.median(lap[name] for lap in laps) for name in runners}


def loop_clip(clip: Path, frames: int, target: Path) -> int:
    """Repeat a clip, without encoding it again, to at least so many frames. Gives their count."""
    count = offset = 0
    with av.open(str(target), "w") as output:
        while count < frames:
            with av.open(str(clip)) as source:
                video = source.streams.video[0]
                if not output.streams:
                    output.add_stream_from_template(video)
                end = offset
                for packet in source.demux(video):
                    if packet.size:
                        packet.pts, packet.dts = packet.pts + offset, packet.dts + offset
                        packet.stream = output.streams[0]
                        end += packet.duration
                        count += 1
                        output.mux(packet)
                offset = end
    return count


def report(label: str, value: float, *, least: float | None = None, most: float | None = None):
    met = (least is None or value >= least) and (most is None or value <= most)
    target = f">= {least}" if least is not None else f"<= {most}" if most is not None else ""
    verdict = ("met" if met else "MISSED") if target else ""
    print(f"{label:<62}{round(value, 4):>12,}  {target:<9}{verdict}", flush=True)
