"""TVM's build beside onnxruntime, and the ARM paper's three ways to run the pipeline."""

import subprocess
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.common import MIEN, data_folder, is_wanted, race, report, sitcom_gallery
from mien.detection import search
from mien.edge.agent import Agent
from mien.media.sources import VideoFile
from mien.models.registry import SFACE, YUNET
from mien.pipeline import Mien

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
    """As on a camera, each frame is answered before the next is read; but none is dropped."""
    video, stages = VideoFile(clip), agent.stages

    def every_frame() -> list:
        sightings = stages.new_follower(True).follow(video.frames())
        return [stages.name_faces(each.faces, "") for each in sightings]

    def tracked(stages) -> list:
        return list(stages.analyze_video(video, video.frames(), live=True))

    runners = {
        "embed every frame": every_frame,
        "track and embed once": partial(tracked, replace(stages, background=None)),
        "the same, with a worker": partial(tracked, stages),
        "a file": lambda: list(agent.analyze(clip)),
    }
    device, latest = agent.runtime.device, {}

    def keeping(name: str) -> None:
        latest[name] = runners[name]()

    times = race(3 if device == "cpu" else 1, **{name: partial(keeping, name) for name in runners})
    for name, results in latest.items():
        report(f"{device}: {name}, frames a second", round(len(results) / times[name], 1))
        named = [face.person is not None for result in results for face in result.faces]
        report(f"{device}: {name}, faces named", round(np.mean(named), 3))
    gain = times["embed every frame"] / times["the same, with a worker"]
    report(f"{device}: with a worker, times every frame", round(gain, 1), least=5)


def main() -> None:
    data = data_folder()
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
