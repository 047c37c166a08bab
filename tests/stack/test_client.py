"""The client does what the embedded engine does, and gives the same answers."""

import json
import os
import shutil

import numpy as np
import pytest
from PIL import Image

from examples.scenes import crossing, scene
from mien.core.errors import NameTakenError, UnavailableError
from mien.gateway.client import Client
from mien.media.video import VideoFile
from mien.pipeline import MediaError, Mien, Person, UnknownPersonError, UnusablePhotoError
from tests.servers import free_port


@pytest.mark.parametrize("expression", [False, True])
def test_a_video_and_photos(client, knows_grace, media, expression):
    results = list(client.analyze(media, expression=expression))
    assert results == list(knows_grace.analyze(media, expression=expression))
    assert all(bool(results[at].faces[0].expression) == expression for at in (0, -1))
    assert (len(results), results[0].names, results[-1].names) == (102, ["Grace"], ["Grace"])


@pytest.mark.parametrize("live", [False, True])
def test_frames(client, knows_grace, live):
    ours, theirs = (
        list(each.analyze_frames(crossing(40), 10, live=live, expression=True))
        for each in (client, knows_grace)
    )
    assert ours == theirs
    assert list(client.analyze_frames([], 10, live=live)) == []


def test_a_live_frame_is_answered_before_the_next_is_read(client):
    read = []
    frames = (read.append(n) or scene() for n in range(4))
    assert [len(read) for _ in client.analyze_frames(frames, 25, live=True)] == [1, 2, 3, 4]


@pytest.mark.parametrize("clip", ["sitcom_720p.mp4", "crowd_1080p.mp4", "rotated_90.mp4"])
def test_real_footage(client, knows_grace, dataset, clip):
    for each in (client, knows_grace):
        each.enroll_folder(dataset / "videos/sitcom_people")
    clip = dataset / "videos" / clip
    assert list(client.analyze(clip)) == list(knows_grace.analyze(clip))


def test_a_damaged_video_gives_its_frames_and_then_the_error(client, knows_grace, media, tmp_path):
    whole = (media / "crossing.mp4").read_bytes()
    (cut := tmp_path / "cut.mp4").write_bytes(whole[: len(whole) * 2 // 3])
    ours, theirs = [], []
    for outcomes, each in ((ours, client), (theirs, knows_grace)):
        outcomes += each.analyze(cut, on_error=lambda error, into=outcomes: into.append(str(error)))
    assert ours == theirs
    assert len(ours) > 30
    assert "cut short" in ours[-1]


def test_an_error_among_the_callers_frames_reaches_the_caller(client):
    results = client.analyze_frames([scene(), scene(), np.zeros(3)], 25)
    assert [next(results).frame for _ in range(2)] == [0, 1]
    with pytest.raises(MediaError, match="must be uint8"):
        next(results)


def test_a_photo_larger_than_grpcs_usual_limit(client):
    assert client.analyze_photo(scene(("grace", 900, 700, 400), size=(2400, 1800))).names == [
        "Grace"
    ]


def test_a_file_whose_name_is_not_utf8(client, media, tmp_path):
    odd = shutil.copy(media / "eileen.jpg", tmp_path / os.fsdecode(b"caf\xe9.jpg"))
    assert client.analyze_photo(odd).source == str(odd)
    assert client.enroll("Eileen", odd).added == 1


def test_the_gallery(client, knows_grace, media, tmp_path):
    grace, eileen = media / "grace.jpg", media / "eileen.jpg"
    assert client.verify(grace, eileen) == knows_grace.verify(grace, eileen)
    assert client.verify_person("grace", grace) == knows_grace.verify_person("grace", grace)
    assert client.enroll("Twin", grace) == knows_grace.enroll("Twin", grace)
    with pytest.raises(NameTakenError):
        client.rename("Twin", "GRACE")
    client.rename("Twin", "王菲'; --")
    assert client.people() == [Person("Grace", 1), Person("王菲'; --", 1)]

    (before,) = client.person("Grace").portraits
    assert client.export_people(tmp_path / "export") == 2
    client.forget("Grace")
    with pytest.raises(UnknownPersonError, match="Grace"):
        client.person("Grace")
    assert client.import_people(tmp_path / "export") == 1
    assert client.person("Grace").portraits == [before]
    with Mien(data=tmp_path / "other") as other:
        assert other.import_people(tmp_path / "export") == 2
        assert other.person("Grace").portraits[0].enrolled_at == before.enrolled_at


@pytest.mark.parametrize(
    ("last", "error"), [("missing.jpg", MediaError), ("blank.png", UnusablePhotoError)]
)
def test_an_enrolment_is_all_or_nothing(client, media, tmp_path, last, error):
    Image.fromarray(scene()).save(tmp_path / "blank.png")
    with pytest.raises(error, match=f"Eileen was not enrolled: .*{last}"):
        client.enroll("Eileen", media / "eileen.jpg", tmp_path / last)
    assert client.people() == [Person("Grace", 1)]


def test_a_camera_that_the_client_reads(client, camera):
    assert next(result for result in client.analyze(camera.url) if result.names).names == ["Grace"]


def test_a_server_that_is_not_there_is_named_at_once(media):
    address = f"127.0.0.1:{free_port()}"
    with Client(address) as nobody, pytest.raises(UnavailableError, match=address):
        next(nobody.analyze(media / "crossing.mp4"))


def test_the_command_line(cli, client, stack, media, tmp_path, monkeypatch):
    server = "--server", stack.address
    assert "MIEN_TOKEN" in cli("people", "list", *server, status=1).stderr
    monkeypatch.setenv("MIEN_TOKEN", stack.credentials["token"])
    assert "Enrolled Eileen" in cli(*server, "enroll", "Eileen", media / "eileen.jpg").stdout
    done = cli("analyze", media / "crossing.mp4", "--jsonl", "-", "--out", "named.mp4", *server)
    first = json.loads(done.stdout.splitlines()[0])
    assert [face["person"] for face in first["faces"]] == ["Grace", "Eileen"]
    assert len(list(VideoFile(tmp_path / "named.mp4").frames())) == 100
    assert not (tmp_path / "gallery").exists()

    refused = cli("analyze", media, "--false-match-rate", "1e-6", *server, status=1)
    assert "keeps its own --false-match-rate" in refused.stderr
    monkeypatch.setenv("MIEN_SERVER", stack.address)
    assert "leave one out" in cli("people", "forget", "Grace", status=1).stderr
