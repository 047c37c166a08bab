import json
import shutil
import signal
import subprocess
from functools import partial

import pytest
from PIL import Image

from examples.scenes import scene, write_video
from mien.cli.appearances import MOST_PHOTOS, MOST_SPANS

VISITS = MOST_SPANS + 2


@pytest.fixture(scope="module")
def visits(tmp_path_factory):
    """At a frame a second, Grace is in view for two frames of every four."""
    here, away = scene(("grace", 80, 80, 90), size=(160, 160)), scene(size=(160, 160))
    path = tmp_path_factory.mktemp("visits") / "door.mp4"
    return write_video(path, [here, here, away, away] * VISITS, fps=1)


def test_every_time_of_one_person_is_listed(cli, knows_grace, media, visits):
    knows_grace.enroll("Eileen", media / "eileen.jpg")
    photos = media / "grace.jpg", media / "eileen.jpg"
    first, *spans, photo = cli("analyze", visits, *photos, "--person", "grace").stdout.splitlines()
    assert first == f"Grace is in {visits} {VISITS} times, for 1:22.0 in all:"
    assert (len(spans), spans[0], spans[-1]) == (VISITS, "  0:00.0-0:01.0", "  5:24.0-5:25.0")
    assert photo == f"Grace is in {photos[0]}"


def test_someone_absent_is_told_from_a_misspelt_name(cli, knows_grace, media):
    photo = media / "eileen.jpg"
    assert cli("analyze", photo, "--person", "Grace").stdout == "Grace was not recognised.\n"
    assert "enrolled as Grase" in cli("analyze", photo, "--person", "Grase", status=1).stderr


def test_the_summary_as_json(cli, knows_grace, media):
    known, strangers = json.loads(cli("analyze", media / "crossing.mp4", "--json").stdout)
    assert (known["person"], strangers["person"]) == ("Grace", None)
    assert (known["spans"][0][0], known["spans"][-1][1]) == (0, 3.96)
    assert "share" in cli("analyze", "a.mp4", "--json", "--jsonl", "-", status=2).stderr


def test_a_shortened_table_says_how_to_get_the_rest(cli, knows_grace, media, tmp_path):
    names = [f"{number}.jpg" for number in range(MOST_PHOTOS + 1)]
    for name in names:
        shutil.copy(media / "grace.jpg", tmp_path / name)
    done = cli("analyze", *names)
    assert "and 1 more" in done.stdout
    assert "--person NAME" in done.stderr


def test_an_interrupted_search_says_how_far_it_got(command, knows_grace, visits):
    arguments = command("analyze", *[visits] * 20, "--person", "Grace", "--jsonl", "-")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job ignores it
    with subprocess.Popen(arguments, **pipes, preexec_fn=heed) as process:
        assert all(process.stdout.readline() for _ in range(10))
        process.send_signal(signal.SIGINT)
        _, messages = process.communicate(timeout=20)
    assert process.returncode == 130
    assert f"warning: stopped at {visits}, " in messages


def test_the_timeline_keeps_to_those_sought(cli, knows_grace, media, tmp_path):
    knows_grace.enroll("Eileen", media / "eileen.jpg")

    def height(*people):
        cli("analyze", media / "crossing.mp4", "--expression", "--timeline", "a.png", *people)
        with Image.open(tmp_path / "a.png") as plot:
            return plot.height

    assert height("--person", "Grace") < height()
