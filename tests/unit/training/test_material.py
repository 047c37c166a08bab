import shutil

import pytest

from mien.core.errors import DatasetError, MediaError
from mien.evaluation.expression_faces import frame_faces
from mien.evaluation.expression_sets import read_examples
from mien.evaluation.progress import no_progress
from mien.training.footage import recordings
from mien.training.material import Subject, from_folder


def gathered(mien, folder, subject, footage=()):
    return from_folder(folder, subject, recordings(footage), mien, folder.parent, no_progress)


def test_unreadable_photos_are_named_and_left_out(mien, labelled, media, tmp_path, caplog):
    damaged = shutil.copytree(labelled, tmp_path / "damaged")
    (bad := damaged / "val/FEAR/1.JPG").write_bytes(b"text")
    (cut := tmp_path / "cut.jpg").write_bytes((media / "grace.jpg").read_bytes()[:9000])
    material = gathered(mien, damaged, Subject.EXPRESSIONS, [cut, *[media / "crossing.mp4"] * 5])
    assert material.description == "damaged, 31 faces"
    assert [line.split(": ")[0] for line in caplog.messages] == [
        f"left out {path}" for path in (cut, bad)
    ]
    with pytest.raises(MediaError, match=r"1\.JPG"):  # a score must be of the whole set
        frame_faces(read_examples(damaged), mien.runtime)


def test_what_is_left_must_still_be_enough(mien, labelled, tmp_path):
    damaged = shutil.copytree(labelled, tmp_path / "damaged")
    for photo in damaged.glob("val/*/*"):
        photo.write_bytes(b"")
    with pytest.raises(DatasetError, match="28 labelled faces are too few"):
        gathered(mien, damaged, Subject.EXPRESSIONS)


def test_an_unreadable_portrait_is_left_out(mien, thirty, tmp_path, caplog):
    damaged = shutil.copytree(thirty, tmp_path / "damaged")
    (damaged / "Zoë 07/03.jpg").write_bytes(b"")
    assert len(gathered(mien, damaged, Subject.PEOPLE).faces) == 60
    assert "Zoë 07/03.jpg" in caplog.text
