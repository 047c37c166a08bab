"""A live source whose embedder is slower than its frames."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from mien.core.faces import TrackedFrame
from mien.media.photos import read_photo


class Held:
    """The real embedder, held back until the test lets it go on."""

    def __init__(self, embedder):
        self.embedder, self.released, self.calls = embedder, threading.Event(), 0

    def embed(self, *arguments, **options):
        self.calls += 1
        assert self.released.wait(30)
        return self.embedder.embed(*arguments, **options)


@pytest.fixture
def watch(knows_grace, detector, media):
    """Gives who is named in each frame of one track. `None` lets the embedder catch up."""
    faces = {who: detector.detect(read_photo(media / f"{who}.jpg")) for who in ("grace", "eileen")}
    held, worker = Held(knows_grace.stages.embedder), ThreadPoolExecutor(1)

    def frames(script):
        for number, step in enumerate(script):
            if step is None:
                held.released.set()
                worker.submit(held.released.clear).result()
            else:
                who, doubted, sampled = step
                yield TrackedFrame(
                    number, number / 25, faces[who], [1], [0] * doubted, [0] * sampled, []
                )

    def run(*script):
        stages = replace(knows_grace.stages, embedder=held, background=worker)
        results = stages.name_tracks(frames(script), "gate", live=True)
        return [result.faces[0].person for result in results], held.calls

    yield run
    held.released.set()
    worker.shutdown()


def test_frames_go_on_and_a_waiting_face_is_not_sent_again(watch):
    sampled, plain = ("grace", False, True), ("grace", False, False)
    assert watch(sampled, sampled, plain, None, plain, plain) == (
        [None, None, None, "Grace", "Grace"],
        1,
    )


def test_an_answer_from_before_a_doubt_names_nobody(watch):
    named, _ = watch(
        ("grace", False, True), None, ("eileen", True, False), ("eileen", False, False)
    )
    assert named == [None, None, None]
