import numpy as np
import pytest

from examples.scenes import scene
from mien.core import geometry
from mien.detection.follower import Follower
from mien.detection.yunet import YuNet
from mien.media.video import Footage
from mien.models.registry import YUNET


def follow(yunet, images, **options):
    return list(Follower(yunet, **options).follow(Footage(images, 25).frames()))


def test_in_a_file_a_newcomer_is_there_from_their_first_frame(yunet):
    sightings = follow(yunet, [scene()] * 17 + [scene(("grace", 500, 200, 70))] * 20)
    assert [len(each.faces) for each in sightings] == [0] * 17 + [1] * 20


def test_live_each_frame_is_answered_at_once_and_a_newcomer_soon(yunet):
    read = []
    images = [scene()] * 17 + [scene(("grace", 500, 200, 70))] * 20
    frames = Footage((read.append(1) or image for image in images), 25).frames()
    counts = [(len(read), len(each.faces)) for each in Follower(yunet, live=True).follow(frames)]
    assert [seen for seen, _ in counts] == list(range(1, 38))
    assert all(faces == 1 for _, faces in counts[22:])


@pytest.mark.parametrize("speed", [0.7, 5, 25])
def test_the_box_keeps_up_with_the_face(yunet, speed):
    path = 100 + speed * np.arange(18)
    sightings = follow(yunet, [scene(("eileen", x, 180, 110)) for x in path])
    centres = np.array([geometry.centres(each.faces.boxes)[0, 0] for each in sightings])
    assert np.ptp(centres - path) < 6


def test_a_face_that_goes_is_gone_at_once(yunet):
    sightings = follow(yunet, [scene(("grace", 300, 200, 90))] * 7 + [scene()] * 5)
    assert [len(each.faces) for each in sightings] == [1] * 7 + [0] * 5


def test_cuts_and_changes_of_size(yunet):
    images = [scene(shot=1)] * 4 + [scene(shot=2)] * 4 + [scene(shot=2, size=(320, 180))] * 4
    assert [each.frame for each in follow(yunet, images) if each.cut] == [0, 4, 8]


def test_work_follows_faces_and_not_pixels(runtime):
    network, pixels = runtime.load(YUNET), []
    counting = YuNet(lambda images: pixels.append(images[..., 0].size) or network(images))
    follow(counting, [scene(("grace", 300 + 3 * n, 400, 200), size=(1280, 720)) for n in range(75)])
    assert sum(pixels) < 0.03 * 75 * 1280 * 720
