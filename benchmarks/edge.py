"""TVM's build beside onnxruntime, and the ARM paper's three ways to run the pipeline."""

import subprocess
from collections.abc import Generator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.common import MIEN, data_folder, is_wanted, race, report, sitcom_gallery
from mien.cli.options import spare_the_cores
from mien.core.concurrency import read_ahead
from mien.core.picture import Frame
from mien.core.results import Result
from mien.detection import search
from mien.edge.agent import Agent
from mien.media.video import VideoFile
from mien.models.registry import SFACE, YUNET
from mien.pipeline import Mien
from mien.pipeline.analysis import Stages

NETWORKS = {
    "detector, a look at two faces": (YUNET, (2, search.QUICK.side, search.QUICK.side, 3)),
    "detector, a wide look": (YUNET, (1, search.WIDE.side, search.WIDE.side, 3)),
    "detector, a sweep of 640x384": (YUNET, (1, 384, 640, 3)),
    "embedder, one face": (SFACE, (1, 112, 112, 3)),
    "embedder, eight faces": (SFACE, (8, 112, 112, 3)),
}


def networks(mien: Mien, agent: Agent) -> None:
    for label, (spec, shape) in NETWORKS.items():
        images = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
        ours, theirs = (partial(each.runtime.load(spec), images) for each in (agent, mien))
        times = race(101, TVM=ours, onnxruntime=theirs)
        for name, time in times.items():
            report(f"{label}: {name}, milliseconds", round(time * 1e3, 2))
        report(f"{label}: times as long", round(times["TVM"] / times["onnxruntime"], 2), most=1.25)


def ways(agent: Agent, clip: Path) -> None:
    """As on a camera, a thread decodes, and each frame is answered in turn; but none is dropped."""
    video, stages = VideoFile(clip), agent.stages

    def frames() -> Generator[Frame, None, None]:
        return read_ahead([video.frames()], 2)

    def as_photos() -> list[Result]:
        return [stages.name_faces(stages.detector.detect(each.picture), "") for each in frames()]

    def followed() -> list[Result]:
        return [
            stages.name_faces(at.faces, "") for at in stages.new_follower(True).follow(frames())
        ]

    def tracked(stages: Stages) -> list[Result]:
        return list(stages.analyze_video(video, frames(), live=True))

    baselines = {"search and embed every frame": as_photos, "embed every frame": followed}
    runners = baselines | {
        "track and embed once": partial(tracked, replace(stages, background=None)),
        "with a worker": partial(tracked, stages),
        "a file": lambda: list(agent.analyze(clip)),
    }
    device, latest = agent.runtime.device, {}

    def keeping(name: str) -> None:
        latest[name] = runners[name]()

    times = race(3 if device == "cpu" else 1, **{name: partial(keeping, name) for name in runners})
    for name, results in latest.items():
        report(f"{device}: {name}, frames a second", round(len(results) / times[name], 1))
        report(f"{device}: {name}, faces named", sum(len(each.names) for each in results))
    for name in baselines:
        gain = round(times[name] / times["with a worker"], 1)
        report(f"{device}: with a worker, times {name}", gain, least=5)


def main() -> None:
    data = data_folder()
    spare_the_cores()  # as `mien edge run` does
    with sitcom_gallery(data) as (mien, scratch):
        bundle = scratch / "bundle"
        compiling = "edge", "compile", "--target", "host", "--out", bundle
        subprocess.run([MIEN, "--data", mien.settings.data, *compiling], check=True)
        for device in filter(is_wanted, ("cpu", "opencl")):
            with Agent(bundle, device, data=mien.settings.data) as agent:
                if device == "cpu":
                    networks(mien, agent)
                ways(agent, data / "videos/sitcom_720p.mp4")


if __name__ == "__main__":
    main()
