import json
import os
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image

from examples.scenes import scene
from mien.media.video import VideoFile


def test_the_main_job(cli, media, tmp_path):
    name = "[bold]Grâce :smile: 王"
    assert name in cli("enroll", name, media / "grace.jpg").stdout
    done = cli("analyze", media / "crossing.mp4", "--out", "named.mp4", "--jsonl", "named.jsonl")
    assert name in done.stdout
    assert "0:00.0-0:04.0" in done.stdout

    lines = [json.loads(line) for line in (tmp_path / "named.jsonl").read_text().splitlines()]
    assert [(line["frame"], line["time"]) for line in lines] == [(n, n / 25) for n in range(100)]
    known, stranger = lines[0]["faces"]
    assert (known["status"], known["person"], known["track"]) == ("known", name, 1)
    assert (stranger["status"], stranger["person"]) == ("stranger", None)
    assert np.shape(known["landmarks"]) == (5, 2)
    assert known.keys() >= {"box", "score", "similarity", "quality", "pose"}

    named, plain = (
        list(VideoFile(p).frames()) for p in (tmp_path / "named.mp4", media / "crossing.mp4")
    )
    assert len(named) == 100
    changed = np.abs(named[0].picture.to_rgb().astype(int) - plain[0].picture.to_rgb()).max(axis=2)
    x, y = map(int, known["box"][:2])
    assert (changed[y - 16 : y, x : x + 80] > 30).mean() > 0.5
    assert changed[300:].max() < 30


def test_each_bad_file_gets_one_line_and_the_rest_are_done(cli, knows_grace, media, tmp_path):
    photo, video = ((media / name).read_bytes() for name in ("grace.jpg", "crossing.mp4"))
    bad = {
        "empty.mp4": b"",
        "cut.jpg": photo[:9000],
        "cut.mp4": video[:99],
        "a.txt": b"text " * 999,
    }
    for name, content in bad.items():
        (tmp_path / name).write_bytes(content)
    done = cli("analyze", *bad, "absent.png", media / "grace.jpg", "--jsonl", "-", status=1)
    assert json.loads(done.stdout)["faces"][0]["person"] == "Grace"
    errors = [line.split(": ")[1] for line in done.stderr.splitlines() if line.startswith("error")]
    assert errors == [*bad, "absent.png"]


def test_a_cut_video_keeps_the_results_of_its_frames(cli, knows_grace, media, tmp_path):
    video = (media / "crossing.mp4").read_bytes()
    (tmp_path / "cut.mp4").write_bytes(video[: len(video) // 2])
    done = cli("analyze", "cut.mp4", "--jsonl", "-", "--out", "named.mp4", status=1)
    count = len(done.stdout.splitlines())
    assert f"; {count} frames could be read" in done.stderr
    assert len(list(VideoFile(tmp_path / "named.mp4").frames())) == count


def test_awkward_file_names_stay_text(cli, media, tmp_path):
    name = os.fsdecode(b"caf\xe9\x1b[31m.jpg")
    shutil.copy(media / "grace.jpg", tmp_path / name)
    cli("enroll", "Grace", name)
    done = cli("analyze", name, "--jsonl", "-", "--out", "out")
    assert json.loads(done.stdout)["source"] == name
    assert "\x1b" not in done.stderr + cli("people", "show", "Grace").stdout


def test_a_slip_with_jsonl_destroys_nothing(cli, media, tmp_path):
    shutil.copy(media / "crossing.mp4", tmp_path / "a.mp4")
    (tmp_path / "old.jsonl").write_text("kept")
    cli("analyze", "--jsonl", "a.mp4", media / "grace.jpg", status=1)
    cli("analyze", "--jsonl", "old.jsonl", "absent.mp4", status=1)
    cli("analyze", "--jsonl", "gallery/mien.db", media / "grace.jpg", status=1)
    cli("analyze", "--jsonl", "gallery", media / "crossing.mp4", "--out", "a.mp4", status=1)
    assert (tmp_path / "a.mp4").read_bytes() == (media / "crossing.mp4").read_bytes()
    assert (tmp_path / "old.jsonl").read_text() == "kept"


def test_a_reader_that_leaves_causes_no_noise(command, knows_grace, media):
    arguments = command("analyze", *[media / "crossing.mp4"] * 5, "--jsonl", "-")
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""


def test_people(cli, media, tmp_path):
    (tmp_path / "people").mkdir()
    shutil.copy(media / "grace.jpg", tmp_path / "people/Grace.JPG")
    Image.fromarray(scene()).save(tmp_path / "people/Wall.png")
    assert "no face found" in cli("enroll", "--from", "people", status=1).stderr
    cli("people", "rename", "grace", "Admiral")
    cli("people", "export", "backup")
    assert json.loads(cli("people", "forget", "Admiral", "--json").stdout) == {
        "forgotten": ["Admiral"]
    }
    assert "nobody is enrolled as Admiral" in cli("people", "show", "Admiral", status=1).stderr
    cli("people", "import", "backup")
    assert json.loads(cli("people", "list", "--json").stdout) == [{"name": "Admiral", "photos": 1}]
    assert "Grace.JPG" in cli("people", "show", "Admiral").stdout
    assert cli("people", "list", "--json", "--data", "elsewhere").stdout == "[]\n"


def test_verify(cli, knows_grace, media):
    different = json.loads(
        cli("verify", media / "grace.jpg", media / "eileen.jpg", "--json").stdout
    )
    assert different["same"] is False
    assert different["similarity"] < different["threshold"]
    assert (
        "secret"
        not in cli("verify", "--person", "Grace", "http://a:secret@127.0.0.1/", status=1).stderr
    )
    assert "The same person" in cli("verify", "--person", "Grace", media / "grace.jpg").stdout


@pytest.mark.parametrize("arguments", [["enroll", "Ada"], ["verify", "one.jpg"], ["analyze"]])
def test_misuse_prints_the_usage(cli, arguments):
    assert "Usage" in cli(*arguments, status=2).stderr
