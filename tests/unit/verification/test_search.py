from dataclasses import replace

import numpy as np
import pytest

from mien.core.arrays import unit
from mien.embedding.embedder import FaceEmbedder
from mien.media.photos import read_photo
from mien.models.registry import SFACE
from mien.pipeline import Mien, Status
from mien.verification import index
from mien.verification.matcher import Thresholds
from mien.verification.search import SHORTLIST, GallerySearch

AXES = np.eye(128, dtype=np.float32)


def at_similarity(cosine):
    return np.float32(cosine) * AXES[0] + np.sqrt(1 - np.float32(cosine) ** 2) * AXES[1]


def test_the_shortlist_holds_a_weak_match_through_additions_and_removals():
    random = np.random.default_rng(0)
    vectors = unit(random.standard_normal((20_000, 128), np.float32))
    faces = index.FaceIndex(128)
    for part in np.split(np.arange(20_000), [15_000, 15_001]):
        faces.add(part + 7, b"".join(map(index.encode, vectors[part])))
    faces.remove(np.arange(7, 20_007, 3))
    for row in range(0, 20_000, 100):
        query = unit(vectors[row] + 1.7 * unit(random.standard_normal(128, np.float32)))
        assert (row + 7 in faces.shortlist(query, SHORTLIST)) == (row % 3 != 0)


def test_the_threshold_rises_with_the_gallery_and_with_caution():
    usual, cautious = Thresholds(SFACE.calibration, 0.005), Thresholds(SFACE.calibration, 1e-5)
    assert usual.among(1) == usual.among(10) < usual.among(1000) < usual.among(10**6) < 0.7
    assert usual.among(10) < usual.among(10, share=0.5) < cautious.among(10)


def test_a_name_is_kept_on_a_little_less_than_it_takes_to_win(mien, record):
    mien.gallery.add([record("Ada", AXES[0])])
    matcher = mien.stages.matcher
    nearly = at_similarity(matcher.thresholds.among(1) - 0.02)
    assert matcher.identify(nearly).status == Status.STRANGER
    assert matcher.identify(nearly, presumed="Ada").person == "Ada"
    assert matcher.identify(at_similarity(0.2), presumed="Ada").person is None


def test_a_face_that_fits_two_people_gets_neither_name(mien, record):
    mien.gallery.add([record("Twin A", AXES[0]), record("Twin B", AXES[1])])
    assert mien.stages.matcher.identify(at_similarity(0.71)).status == Status.UNDECIDED
    assert mien.stages.matcher.identify(at_similarity(0.8)).person == "Twin A"


def test_changes_by_another_engine_are_seen_at_once(mien, record):
    mien.gallery.add(record(f"person {n}") for n in range(100))
    matcher, ada = mien.stages.matcher, record("Ada")
    vector = ada.portraits[0].embeddings[SFACE.id]
    with Mien(data=mien.settings.data) as other:
        other.gallery.add([ada, *(record("Ada", vector) for _ in range(40))])
        assert matcher.identify(vector).person == "Ada"
        other.rename("Ada", "Bo")
        assert matcher.identify(vector).person == "Bo"
        other.forget("Bo")
        assert matcher.identify(vector).person is None
        other.gallery.add([record("Cy", vector + 0.05 * AXES[0])])
        assert matcher.identify(vector).person == "Cy"
    assert len(matcher.search) == 101


def test_another_model_embeds_the_kept_crops_and_never_meets_the_old_vectors(
    knows_grace, runtime, detector, media
):
    class Reversed(FaceEmbedder):
        def embed(self, crops, yaws=None, *, mirrored=False):
            return super().embed(crops, mirrored=mirrored)[:, ::-1]

    other = Reversed(replace(SFACE, name="reversed"), runtime)
    search = GallerySearch(knows_grace.gallery, other, 128)
    knows_grace.enroll("Eileen", media / "eileen.jpg")
    for name in ("Grace", "Eileen"):
        crops = detector.detect(read_photo(media / f"{name.lower()}.jpg")).crops
        assert search.nearest(other.embed(crops, mirrored=True)[0])[0] == (name, pytest.approx(1))
        assert knows_grace.analyze_photo(media / f"{name.lower()}.jpg").names == [name]
