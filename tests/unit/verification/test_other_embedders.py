import json
import shutil
import sqlite3
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from mien.core.concurrency import map_ordered
from mien.core.errors import DatasetError, ModelError
from mien.embedding.embedder import FaceEmbedder
from mien.evaluation.admission import add_embedder
from mien.media.sources import photos_by_person
from mien.models.trained import SHIPPED, Kind
from mien.shelf import active
from mien.verification import search


@pytest.fixture(autouse=True)
def following_at_once(monkeypatch):
    monkeypatch.setattr(active, "FOLLOW_SECONDS", 0)


@pytest.fixture(scope="module")
def people(dataset, tmp_path_factory):
    folder = tmp_path_factory.mktemp("people")
    everyone = photos_by_person(dataset / "lfw/images").items()
    for name, photos in [each for each in everyone if len(each[1]) > 1][:76]:
        (folder / name).mkdir()
        for photo in photos[:2]:
            shutil.copy(photo, folder / name)
    return folder


def names_in(mien, media):
    return [mien.analyze_photo(media / f"{who}.jpg").names for who in ("grace", "eileen")]


def test_add_activate_and_roll_back(cli, knows_grace, foreign, people, media):
    assert "--people" in cli("models", "add", foreign, status=1).stderr
    added = cli("models", "add", foreign, "--people", people, "--json")
    assert json.loads(added.stdout)["same_person_accepted"] > 0.9
    assert "Embedding the gallery" in cli("models", "activate", "embedder-1").stderr
    assert "embedder-1, active\n  wide.onnx on people" in cli("models", "list").stdout
    assert names_in(knows_grace, media) == [["Grace"], []]
    assert knows_grace.stages.matcher.search.dimensions == 512

    knows_grace.enroll("Eileen", media / "eileen.jpg")
    assert knows_grace.shelf.roll_back() == "embedder-0"
    assert names_in(knows_grace, media) == [["Grace"], ["Eileen"]]
    assert knows_grace.stages.matcher.search.dimensions == 128


def test_an_interrupted_embedding_of_the_gallery_resumes(
    knows_grace, calibrated, media, monkeypatch
):
    def once(embedder, crops, **options):
        seen.append(len(crops))
        if len(seen) == 2:
            raise KeyboardInterrupt
        return embed(embedder, crops, **options)

    knows_grace.enroll("Eileen", media / "eileen.jpg")
    name, embed, seen = knows_grace.shelf.add(*calibrated), FaceEmbedder.embed, []
    monkeypatch.setattr(search, "CROPS_PER_COMMIT", 1)
    monkeypatch.setattr(FaceEmbedder, "embed", once)
    with pytest.raises(KeyboardInterrupt):
        knows_grace.recognitions.named(name)
    assert len(knows_grace.recognitions.named(name).matcher.search) == 2
    assert seen == [1, 1, 1]


def test_an_uncalibrated_embedder_names_nobody(knows_grace, calibrated, media):
    card, onnx = calibrated
    name = knows_grace.shelf.add(replace(card, calibration=None), onnx)
    for use in (knows_grace.shelf.activate, knows_grace.recognitions.named):
        with pytest.raises(ModelError, match="no calibration"):
            use(name)
    assert names_in(knows_grace, media) == [["Grace"], []]


def test_what_is_no_embedder_is_refused(mien, foreign, people, media):
    for file, folder, error, words in [
        (media / "grace.jpg", people, ModelError, "not an ONNX model"),
        (SHIPPED / "expression.onnx", people, ModelError, "112x112 RGB face into one vector"),
        (foreign, media, DatasetError, "20 people with two photos"),
    ]:
        with pytest.raises(error, match=words):
            add_embedder(mien, file, folder)
    assert len(mien.shelf.listing()) == 2


def test_a_stored_embedder_of_version_0005_still_opens(mien):
    mien.settings.data.mkdir()
    with closing(sqlite3.connect(mien.settings.data / "mien.db")) as raw:
        raw.executescript((Path(__file__).parents[2] / "data/models-0005.sql").read_text("utf-8"))
    assert [mien.shelf.active_name(kind) for kind in Kind] == ["expression-1", "embedder-3"]
    assert mien.shelf.embedder("embedder-3").calibration.spread == 0.06
    with pytest.raises(ModelError, match="no model is called"):
        mien.shelf.activate("expression-3")


def test_threads_that_want_one_model_build_it_once(mien):
    built = []
    models = active.Active(mien.shelf, Kind.EMBEDDER, lambda n: built.append(time.sleep(0.05)) or n)
    assert list(map_ordered(models.named, ["embedder-0"] * 4)) == ["embedder-0"] * 4
    assert len(built) == 1


def test_a_followed_model_is_built_by_its_follower_alone(mien, calibrated):
    (models := active.Active(mien.shelf, Kind.EMBEDDER, str)).follow()
    mien.shelf.activate(mien.shelf.add(*calibrated))
    assert models.current() == "embedder-0"
    models.follow()
    assert models.current() == "embedder-1"


def test_a_removed_embedder_stops_whatever_still_uses_it(knows_grace, calibrated, media):
    verifier = knows_grace.recognitions.named(name := knows_grace.shelf.add(*calibrated)).verifier
    knows_grace.shelf.remove(name)
    with pytest.raises(ModelError, match="removed while"):
        verifier.check("Grace", media / "grace.jpg")
    assert len(knows_grace.person("Grace").portraits[0].embeddings) == 1
