"""Speed on one large photo and on a folder of small ones, and the time to a first result."""

import shutil
import statistics
import subprocess

from benchmarks.common import (
    MIEN,
    data_folder,
    race,
    report,
    save_twelve_megapixels,
    seconds,
    sitcom_gallery,
    small_photos,
)
from benchmarks.peers import Peer
from mien.media.sources import photos_by_person


def first_result(command) -> float:
    processes = []

    def start_and_read() -> None:
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        processes.append(subprocess.Popen(command, **pipes))
        assert processes[0].stdout.readline()

    elapsed = seconds(start_and_read)
    processes[0].kill()
    processes[0].communicate()
    return elapsed


def compare(label, least, mien, peer, source, files) -> None:
    assert len(list(mien.analyze(source))) == len(files)
    peer.photo(files[0])
    times = race(
        5, mien=lambda: list(mien.analyze(source)), recipe=lambda: list(map(peer.photo, files))
    )
    for name, time in times.items():
        report(f"{label}: {name}, ms a photo", round(1000 * time / len(files), 1))
    report(f"{label}: times the recipe", round(times["recipe"] / times["mien"], 2), least=least)


def main() -> None:
    data, peer = data_folder(), Peer()
    peer.enroll(photos_by_person(data / "videos/sitcom_people"))
    with sitcom_gallery(data) as (mien, scratch):
        large, folder = scratch / "large.jpg", scratch / "small"
        for name in ("obama.jpg", "many_people.jpg"):
            save_twelve_megapixels(data / "photos" / name, large)
            compare(f"12 megapixels, {name}", 5, mien, peer, large, [large])

        folder.mkdir()
        for path in small_photos(data):
            shutil.copy(path, folder)
        compare("folder of small photos", 1, mien, peer, folder, list(folder.iterdir()))

        for source in ("photos/obama.jpg", "videos/sitcom_720p.mp4"):
            command = [MIEN, "analyze", data / source, "--data", mien.settings.data, "--jsonl", "-"]
            median = statistics.median(first_result(command) for _ in range(7))
            report(f"start to first result, {source}, s", round(median, 2), most=1)


if __name__ == "__main__":
    main()
