import shutil

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.torch_mtcnn import POOLINGS, forward
from examples.scenes import crossing, scene
from mien.core import geometry
from mien.core.errors import ModelError
from mien.core.settings import Settings
from mien.detection import mtcnn
from mien.media.photos import read_photo
from mien.models.registry import MTCNN
from mien.pipeline import Mien
from mien.training.mtcnn_conversion import convert_mtcnn
from tests.properties import seeded

PAIR = scene(("grace", 170, 170, 130), ("eileen", 470, 190, 130))


@pytest.fixture
def engine(mtcnn_files, tmp_path, runtime):
    with Mien(data=tmp_path, detector="mtcnn", runtime=runtime) as mien:
        yield mien


@pytest.mark.parametrize(("net", "side"), [(0, 37), (1, 24), (2, 48)])
def test_each_converted_network_answers_as_torch_does(mtcnn_files, runtime, net, side):
    zoom = side / 110
    places = [np.array([[zoom, 0, -zoom * left], [0, zoom, -zoom * 130]]) for left in (115, 300)]
    pixels = np.array([read_photo(PAIR).warp(place, side, side) for place in places])
    ours = runtime.load(MTCNN[net])(pixels)
    ours[:, 0] = 1 / (1 + np.exp(-ours[:, 0]))
    source, images = MTCNN[net].source, torch.tensor(pixels).permute(0, 3, 1, 2)
    theirs = forward(torch.load(Settings().models / source), images, POOLINGS[source])
    np.testing.assert_allclose(ours.reshape(theirs.shape), theirs, atol=1e-4)


def test_it_finds_what_yunet_finds(engine, detector):
    ours, theirs = (each.detect(read_photo(PAIR)) for each in (engine.detector(), detector))
    assert len(ours) == 2
    assert (geometry.iou(ours.boxes, theirs.boxes).diagonal() > 0.7).all()
    assert abs(ours.landmarks - theirs.landmarks).max() < 8


@pytest.mark.parametrize("live", [False, True])
def test_a_face_enrolled_by_yunet_is_followed_and_named(knows_grace, mtcnn_files, live):
    frames = [*crossing()[:8], scene(shot=1)]
    with Mien(data=knows_grace.settings.data, detector="mtcnn", min_face=60) as mien:
        *results, empty = mien.analyze_frames(frames, 25, live=live)
    assert [(each.track, each.person) for each in results[-1].faces] == [(1, "Grace"), (2, None)]
    assert (len(results), empty.faces) == (8, ())


def test_the_smallest_face_is_a_setting(engine, runtime):
    strict = Mien(detector="mtcnn", min_face=300, runtime=runtime).detector()
    assert len(strict.detect(read_photo(PAIR))) == 0
    assert len(engine.detector().detect(read_photo(PAIR[:1, :1]))) == 0


@seeded
@given(st.integers(12, 400), st.integers(1, 4000))
def test_the_strips_hold_each_cell_once(height, strip_pixels):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(mtcnn, "STRIP_PIXELS", strip_pixels)
        strips = list(mtcnn._strips(read_photo(np.zeros((height, 14), np.uint8)), 1))
    tops = [each.top + row for each in strips for row in range(0, len(each.pixels) - 11, 2)]
    assert tops == list(range(0, height - 11, 2))


def test_wrong_files_are_refused_and_converted_ones_can_be_carried(mtcnn_files, cli, tmp_path):
    settings = Settings(cache=tmp_path / "cache")
    with pytest.raises(ModelError, match="mien models add"):
        Mien(cache=settings.cache, detector="mtcnn").detector()
    for spec in MTCNN[:2]:
        shutil.copy(settings.models / spec.source, tmp_path / spec.source.upper())
    with pytest.raises(ModelError, match=r"needs onet\.pt"):
        convert_mtcnn(tmp_path, settings)
    for contents in (b"text", (tmp_path / "RNET.PT").read_bytes()):
        (tmp_path / "onet.pt").write_bytes(contents)
        with pytest.raises(ModelError, match=r"onet\.pt: not that network"):
            convert_mtcnn(tmp_path, settings)
    assert not settings.cache.exists()

    shutil.copy(settings.models / "onet.pt", tmp_path)
    for converted in cli("models", "add", tmp_path).stdout.splitlines():
        shutil.copy(converted, tmp_path)
    carried = Mien(cache=settings.cache, models=tmp_path, detector="mtcnn").detector()
    assert len(carried.detect(read_photo(PAIR))) == 2
