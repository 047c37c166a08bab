"""Live cameras on `mien up`: `python -m benchmarks.cameras DATA [COUNT...]`.

Each plays the sitcom clip over RTSP, at 720p and 24 frames a second, from a different point. The
cameras and the client that watches them share the stack's cores. Latency runs from when a camera
is due to send a frame to when the client has its result.
"""

import sys
import threading
import time
from contextlib import ExitStack, contextmanager
from itertools import islice

import numpy as np

from benchmarks.common import data_folder, report, sitcom_gallery
from mien.media.video import VideoFile
from tests.cameras import RtspCamera
from tests.servers import Stack

FPS, CLIP_SECONDS, SETTLING_SECONDS = 24, 26, 5
TARGET_CAMERAS = 4


def watch(client, name, camera, latencies) -> None:
    for result in client.watch(name):
        latencies.append(time.monotonic() - camera.started - result.frame / FPS)


def counts(client) -> np.ndarray:
    return np.sum([(camera.received, camera.dropped) for camera in client.cameras()], axis=0)


def measure(stack, footage, count, seconds) -> None:
    latencies, memory, processes = [], [], stack.children()
    with ExitStack() as running:
        client, watcher = (running.enter_context(stack.client()) for _ in range(2))
        for number in range(count):
            camera = running.enter_context(footage.another(number * CLIP_SECONDS // count))
            name = client.add_camera(f"camera {number}", camera.url).name
            running.callback(client.remove_camera, name)
            threading.Thread(target=watch, args=(watcher, name, camera, latencies)).start()
        running.callback(watcher.close)
        time.sleep(SETTLING_SECONDS)
        before, deadline = counts(client), time.monotonic() + seconds
        latencies.clear()
        for process in processes.values():
            process.cpu_percent()
        while time.monotonic() < deadline:
            memory.append([each.memory_info().rss / 1e6 for each in processes.values()])
            time.sleep(1)
        received, dropped = counts(client) - before
        cores = {name: process.cpu_percent() / 100 for name, process in processes.items()}

    label, is_target = f"{count} cameras", count == TARGET_CAMERAS
    report(f"{label}: dropped", dropped / received, most=0.01 if is_target else None)
    for share, ms in zip((50, 95, 99), 1000 * np.percentile(latencies, (50, 95, 99)), strict=True):
        most = 150 if is_target and share == 95 else None
        report(f"{label}: latency, p{share}, ms", round(ms), most=most)
    tenths = [np.median(part, axis=0) for part in np.array_split(memory, 10)]
    for name, early, late in zip(processes, tenths[1], tenths[-1], strict=True):
        report(f"{label}: {name}, cores", round(cores[name], 2))
        report(f"{label}: {name}, second tenth, MB", round(early))
        report(f"{label}: {name}, last tenth, MB", round(late), most=round(early * 1.05 + 2))


@contextmanager
def stack_and_footage(data):
    frames = islice(VideoFile(data / "videos/sitcom_720p.mp4").frames(), CLIP_SECONDS * FPS)
    with (
        RtspCamera([frame.picture.to_rgb() for frame in frames], FPS) as footage,
        sitcom_gallery(data) as (mien, scratch),
        Stack(MIEN_DATA=mien.settings.data, log=scratch / "log") as stack,
    ):
        yield stack, footage
        report("warnings in the stack's log", stack.log.read_text().count("WARNING"), most=0)


def main() -> None:
    with stack_and_footage(data_folder()) as (stack, footage):
        for count in map(int, sys.argv[2:] or (4, 5, 6, 8)):
            measure(stack, footage, count, 2 * CLIP_SECONDS)


if __name__ == "__main__":
    main()
