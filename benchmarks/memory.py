"""The command's resident memory: its peak at 1080p, and its drift over an hour of footage."""

import os
import statistics
import subprocess
import time

import psutil

from benchmarks.common import MIEN, data_folder, loop_clip, report, sitcom_gallery


def megabytes(*arguments) -> list[float]:
    """Sampled twenty times a second, for as long as the command runs."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = psutil.Popen([MIEN, "analyze", "--jsonl", os.devnull, *arguments], **quiet)
    samples = []
    while process.poll() is None:
        samples.append(process.memory_info().rss / 1e6)
        time.sleep(0.05)
    assert process.returncode == 0
    return samples


def main() -> None:
    data = data_folder()
    with sitcom_gallery(data) as (mien, scratch):
        looped = scratch / "looped.mp4"
        run = ["--data", mien.settings.data, looped]
        loop_clip(data / "videos/crowd_1080p.mp4", 1000, looped)
        report("peak at 1080p, MB", round(max(megabytes(*run))), most=500)
        annotating = megabytes(*run, "--out", scratch / "named.mp4")
        report("peak at 1080p with --out, MB", round(max(annotating)), most=500)

        loop_clip(data / "videos/sitcom_720p.mp4", 24 * 3600, looped)
        samples = megabytes(*run)
        tenth = len(samples) // 10
        early, late = (statistics.median(samples[at * tenth :][:tenth]) for at in (1, 9))
        report("an hour at 720p, second tenth, MB", round(early))
        report("an hour at 720p, last tenth, MB", round(late), most=round(early * 1.05))


if __name__ == "__main__":
    main()
