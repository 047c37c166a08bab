import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from itertools import groupby
from pathlib import Path

import cv2
import pytest
from PIL import Image

from examples.scenes import scene
from mien.models.trained import SHIPPED
from mien.shelf import active

SMILING, STERN = scene(("eileen", 320, 180, 130)), scene(("grace", 320, 180, 130))


def labels(results):
    return [face.expression and face.expression.label for each in results for face in each.faces]


def test_it_is_off_until_asked_for_and_changes_nothing_else(knows_grace, media):
    plain, read = (list(knows_grace.analyze(media, expression=on)) for on in (False, True))
    assert not any(labels(plain))
    assert labels(read).count("happy") > 90
    assert [each.names for each in plain] == [each.names for each in read]


def test_a_photo(mien):
    (face,) = mien.analyze_photo(SMILING, expression=True).faces
    assert (face.expression.label, face.expression.score) == (
        "happy",
        max(face.expression.probabilities),
    )
    assert sum(face.expression.probabilities) == pytest.approx(1, abs=0.005)


def test_a_face_too_poor_to_judge_gets_no_label(mien):
    blurred = cv2.GaussianBlur(scene(("grace", 320, 180, 90)), (0, 0), 3.5)
    assert labels(mien.analyze(blurred, expression=True)) == [None]
    assert set(labels(mien.analyze_frames([blurred] * 9, 25, expression=True))) == {None}


def test_the_next_face_in_the_same_place_does_not_inherit_it(mien):
    seen = labels(mien.analyze_frames([SMILING] * 20 + [STERN] * 20, 25, expression=True))
    assert seen[:20] == ["happy"] * 20
    assert seen[20:] == labels(mien.analyze_frames([STERN] * 20, 25, expression=True))


def test_a_track_is_read_three_times_a_second(mien, monkeypatch):
    read, counts = mien.classifier.read, []
    monkeypatch.setattr(
        mien.classifier, "read", lambda crops: counts.append(len(crops)) or read(crops)
    )
    assert all(labels(mien.analyze_frames([SMILING] * 90, 30, expression=True)))
    assert sum(counts) == 9


def test_from_crying_to_laughing_without_flicker(mien, dataset):
    seen = labels(mien.analyze(dataset / "videos/expressions_360p.mp4", expression=True))
    assert (set(seen[72:144]), set(seen[264:])) == ({"sad"}, {"happy"})  # 3 to 6 s, and from 11 s
    assert set(seen[144:216]) <= {"sad", "fear"}
    spells = [len(list(frames)) for _, frames in groupby(seen)]
    assert len(spells) <= 4
    assert min(spells) >= 24  # a second


def test_the_command(cli, mien, media, tmp_path):
    mien.enroll("$王菲$", media / "eileen.jpg")
    outputs = "--jsonl", "a.jsonl", "--timeline", "a.png", "--out", "a.mp4"
    assert "happy 100%" in cli("analyze", media / "crossing.mp4", "--expression", *outputs).stdout
    first = json.loads((tmp_path / "a.jsonl").read_text().splitlines()[0])["faces"][1]["expression"]
    assert first["probabilities"]["happy"] == first["score"] > 0.5
    with Image.open(tmp_path / "a.png") as plot:
        yellow = {colour: count for count, colour in plot.convert("RGB").getcolors(2**24)}[
            240, 228, 66
        ]
    assert yellow > 10_000
    assert (
        "is also a source"
        in cli("analyze", "a.png", "--expression", "--timeline", "a.png", status=1).stderr
    )


def test_a_stored_model_of_version_0003_still_opens(mien):
    mien.settings.data.mkdir()
    with closing(sqlite3.connect(mien.settings.data / "mien.db")) as raw:
        raw.executescript((Path(__file__).parents[2] / "data/gallery-0003.sql").read_text("utf-8"))
    model = mien.shelf.model(mien.shelf.active_name())
    assert (model.name, model.card.score, model.onnx) == ("expression-1", 0.7, b"weights")


def test_a_model_file_of_version_1_can_be_added_and_no_other(cli, mien, media, tmp_path):
    whole = (Path(__file__).parents[2] / "data/model-1.onnx").read_bytes()
    for contents, words in [
        (b"text", "not a model"),
        ((SHIPPED / "expression.onnx").read_bytes(), "not a model"),
        (whole.replace(b'"version": 1', b'"version": 2'), "newer Mien"),
        (whole.replace(b'"on_trunk": false', b'"on_trunk":  true'), "does not take a face"),
        (whole, "Registered expression-1"),
    ]:
        (tmp_path / "a.onnx").write_bytes(contents)
        assert words in cli("models", "add", "a.onnx", status=int(contents != whole)).stderr
    mien.shelf.activate("expression-1")
    assert labels(mien.analyze(media / "eileen.jpg", expression=True)) == ["sad"]


def test_the_model_in_hand_serves_while_the_database_is_away(mien, monkeypatch):
    monkeypatch.setattr(active, "FOLLOW_SECONDS", 0)
    before = mien.classifier.current()
    with mien.database.writing() as connection:
        connection.exec_driver_sql("DROP TABLE activations")
    assert mien.classifier.current() is before


def test_the_shipped_model_is_small_and_needs_no_torch(media):
    assert (SHIPPED / "expression.onnx").stat().st_size < 5e6
    program = (
        "import sys; from mien.pipeline import Mien;"
        "assert Mien().analyze_photo(sys.argv[1], expression=True).faces[0].expression;"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program, media / "eileen.jpg"], check=True)
