import numpy as np
import pytest

from mien.embedding.frontal import gate
from mien.evaluation.subjects import central_face
from mien.pipeline import Mien


def test_the_gate():
    assert gate(np.array([0, 45, -45, 90])) == pytest.approx([0, 0.5, 0.5, 1], abs=1e-4)


def test_only_a_turned_face_moves_and_only_a_little(detector, embedder, media):
    crops = central_face(media / "grace.jpg", detector).crops[[0, 0]]
    plain, mapped = embedder.embed(crops), embedder.embed(crops, np.array([20, -70]))
    assert (plain[0] == mapped[0]).all()
    assert 0.9 < plain[1] @ mapped[1] < 0.999


def test_unseen_profiles_come_nearer_their_frontal_photo(mien, runtime, dataset):
    folders = [dataset / f"cfp/Data/Images/{number}" for number in range(401, 426)]
    pairs = [(each / "frontal/01.jpg", each / "profile/01.jpg") for each in folders]

    def likeness(embedder):
        faces = ([central_face(path, mien.detector()) for path in pair] for pair in pairs)
        vectors = [[embedder.embed(f.crops, f.yaws) for f in pair] for pair in faces]
        return np.mean(
            [first @ second.T for first, second in vectors if len(first) and len(second)]
        )

    with Mien(data=mien.settings.data, runtime=runtime, frontal_mapping="off") as without:
        assert likeness(mien.stages.embedder) > likeness(without.stages.embedder)
