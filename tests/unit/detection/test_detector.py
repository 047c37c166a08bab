import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ImageFilter

from examples.scenes import portrait, scene
from mien.core import geometry
from mien.core.faces import USABLE_QUALITY
from mien.detection import search
from mien.detection.detector import PhotoDetector
from mien.detection.pose import HEAD, head_poses
from mien.media.photos import read_photo
from tests.properties import seeded


@pytest.mark.parametrize("head", [38, 50, 80, 150, 300, 550])
def test_one_face_at_any_size(detector, head):
    faces = detector.detect(read_photo(scene(("eileen", 600, 350, head), size=(1280, 720))))
    assert len(faces) == 1
    assert geometry.centres(faces.boxes)[0] == pytest.approx((600, 350), abs=head / 5)


def test_a_grey_face_is_shown_to_the_detector_in_the_colour_of_skin(detector, monkeypatch):
    colour = scene(("eileen", 320, 180, 130))
    pictures = colour, cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY)
    tinted = [detector.detect(read_photo(each)) for each in pictures]
    assert np.ptp(tinted[1].crops, axis=3).max() == 0
    monkeypatch.setattr("mien.detection.yunet.SKIN_TINT", np.eye(3))
    plain = [detector.detect(read_photo(each)).scores.max(initial=0) for each in pictures]
    assert tinted[0].scores[0] == plain[0]
    assert tinted[1].scores[0] > plain[1]


def test_a_close_up_that_fills_forty_megapixels(detector, embedder):
    close_up = portrait("grace").crop((165, 110, 365, 340)).resize((5900, 6800))
    faces, original = (detector.detect(read_photo(each)) for each in (close_up, portrait("grace")))
    assert len(faces) == 1
    assert geometry.sizes(faces.boxes)[0] > 4500
    assert embedder.embed(faces.crops)[0] @ embedder.embed(original.crops)[0] > 0.7


def test_the_smallest_face_is_a_setting(yunet, detector):
    picture = read_photo(
        scene(("eileen", 900, 700, 40), ("grace", 3000, 2000, 500), size=(5000, 4000))
    )
    assert len(detector.detect(picture)) == 1
    assert len(PhotoDetector(yunet, min_face=24).detect(picture)) == 2
    assert len(PhotoDetector(yunet, min_face=900).detect(picture)) == 0


def test_a_grid_of_faces_across_tiles_is_found_once_each_from_the_left(detector):
    heads = [("eileen", x, y, 90) for x in range(70, 1750, 130) for y in range(80, 1100, 150)]
    faces = detector.detect(read_photo(scene(*heads, size=(1800, 1150))))
    assert len(faces) == len(heads)
    assert (np.diff(faces.boxes[:, 0]) >= 0).all()


@pytest.mark.parametrize("shape", [(1, 1), (2, 30_000), (30_000, 3), (480, 640)])
def test_no_faces_is_an_ordinary_answer(detector, shape):
    assert detector.detect(read_photo(np.zeros(shape, np.uint8))).crops.shape == (0, 112, 112, 3)


def test_roll_is_measured_and_aligned_away(detector, embedder):
    upright, rolled = (detector.detect(read_photo(portrait("grace").rotate(a))) for a in (0, -25))
    assert rolled.poses[0, 2] - upright.poses[0, 2] == pytest.approx(25, abs=10)
    assert embedder.embed(upright.crops)[0] @ embedder.embed(rolled.crops)[0] > 0.8


@seeded
@given(st.floats(-70, 70), st.floats(-30, 30), st.floats(-40, 40))
def test_pose_is_recovered_from_projected_landmarks(yaw, pitch, roll):
    def about(axis, degrees):
        return cv2.Rodrigues(np.radians(degrees) * np.eye(3)[axis])[0]

    turned = HEAD @ (about(2, roll) @ about(1, -yaw) @ about(0, -pitch)).T
    landmarks = 2000 * turned[:, :2] / (1500 + turned[:, 2:]) + 300
    assert head_poses(landmarks[None])[0] == pytest.approx((yaw, pitch, roll), abs=3)


def test_quality_falls_with_blur_and_size_but_not_with_dim_light(detector):
    def quality(photo):
        return detector.detect(read_photo(photo)).qualities[0]

    grace = portrait("grace")
    assert quality(grace) > 0.9
    assert quality(grace.point(lambda level: level // 4)) > 0.8
    assert quality(grace.filter(ImageFilter.GaussianBlur(9))) < USABLE_QUALITY
    assert quality(grace.reduce(7)) < 0.45


@seeded
@given(st.integers(1, 9000), st.integers(1, 9000), st.floats(0.05, 1), st.data())
def test_every_small_face_lies_whole_in_some_tile(width, height, scale, data):
    x, y = (data.draw(st.floats(0, side * scale)) for side in (width, height))
    reach = search.TILE_OVERLAP - 2
    right, bottom = min(x + reach, width * scale), min(y + reach, height * scale)
    tiles = list(search.tiles(np.array([0.0, 0, width, height]), scale))
    assert all(tile.width % 32 == tile.height % 32 == 0 for tile in tiles)
    assert any(
        tile.left - 1 <= x
        and right <= tile.left + tile.width + 1
        and tile.top - 1 <= y
        and bottom <= tile.top + tile.height + 1
        for tile in tiles
        if tile.scale == scale
    )
