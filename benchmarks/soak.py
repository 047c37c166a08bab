"""Every process's memory over half an hour of cameras, uploads, enrolments and abandoned calls."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from benchmarks.cameras import measure, stack_and_footage
from benchmarks.common import data_folder, report

SECONDS, CAMERAS, PAUSE_SECONDS = 1800, 2, 15


def churn(client, data, done) -> int:
    video, photo, rounds = data / "videos/stage_360p.mp4", data / "photos/obama.jpg", 0
    while not done.wait(PAUSE_SECONDS):
        client.enroll("Visitor", photo)
        assert client.analyze_photo(photo).names == ["Visitor"]
        assert list(client.analyze(video))
        for abandoned in (client.analyze(video), client.events(after=0)):
            with closing(abandoned):
                next(abandoned)
        client.forget("Visitor")
        rounds += 1
    return rounds


def main() -> None:
    data, done = data_folder(), threading.Event()
    with (
        stack_and_footage(data) as (stack, footage),
        stack.client() as client,
        ThreadPoolExecutor() as pool,
    ):
        rounds = pool.submit(churn, client, data, done)
        try:
            measure(stack, footage, CAMERAS, SECONDS)
        finally:
            done.set()
        report("rounds of other work", rounds.result())


if __name__ == "__main__":
    main()
