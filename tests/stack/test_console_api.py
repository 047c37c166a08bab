"""The console's HTTP API and its guards, against consoles that the tests run on loopback."""

import csv
import io
import json
import re
from pathlib import Path

import av
import numpy as np
import pytest

from tests.servers import Console, eventually, free_port

MEGABYTE = 10**6


@pytest.fixture(scope="module")
def console(tmp_path_factory):
    data, scratch = tmp_path_factory.mktemp("console"), tmp_path_factory.mktemp("scratch")
    with Console(MIEN_DATA=data, TMPDIR=scratch, MIEN_UPLOAD_MB=3, log=data / "log") as running:
        running.scratch = scratch
        yield running
    assert "Traceback" not in running.log.read_text()


@pytest.fixture
def http(console):
    with console.http() as client:
        yield client


def upload(path, name=None):
    return {"file": (name or path.name, path.read_bytes())}


def enrol(http, name, photo):
    return http.post("photos", data={"name": name}, files=upload(photo))


def refusal(answer):
    return answer.status_code, answer.json()["error"]


def test_every_route_wants_the_stacks_token_and_is_documented(stack):
    with stack.http() as http:
        assert http.get("about").json()["server"] == stack.address
        http.headers["Authorization"] = "Bearer a-token-for-the-test"
        paths = http.get(f"{stack.console}/openapi.json").json()["paths"]
        assert len(paths) > 15
        for path, methods in paths.items():
            for method, operation in methods.items():
                assert operation["description"]
                answer = http.request(method, stack.console + path.format(job=1))
                assert refusal(answer) == (401, "the token is missing or wrong")
        del http.headers["Authorization"]
        assert http.get("people").status_code == 401
        assert http.get(stack.console).status_code == 200
        assert http.get(f"{stack.console}/docs").status_code == 404


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:8000"}, 200),
        ({"Host": "[::1]"}, 200),
        ({"Host": "other.example"}, 403),
        ({"Host": "localhost.other.example"}, 403),
        ({"Host": "localhost", "Origin": "http://localhost"}, 200),
        ({"Host": "localhost", "Origin": "http://localhost:8000"}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
    ],
)
def test_other_hosts_and_sites_are_refused(http, headers, status):
    assert http.get("people", headers=headers).status_code == status
    assert http.post("csv", files={"file": b""}, headers=headers).status_code == status


def test_pages_may_load_nothing_from_elsewhere_and_nothing_is_cached(console, http):
    policy = http.get(console.console).headers["Content-Security-Policy"]
    assert {"default-src 'none'", "script-src 'self'"} <= set(policy.split("; "))
    assert http.get("people").headers["Cache-Control"] == "no-store"


def test_uploads_are_limited_whether_or_not_they_state_their_length(http):
    stated = http.build_request("POST", "analyze", files={"file": bytes(3 * MEGABYTE)})
    kind = {"Content-Type": stated.headers["Content-Type"]}
    unstated = http.build_request("POST", "analyze", content=iter([stated.read()]), headers=kind)
    for request in (stated, unstated):
        assert refusal(http.send(request)) == (413, "larger than the console's limit of 3 MB")
    assert http.post("cameras", json={"name": "a" * 100_000}).status_code == 413


def test_an_upload_has_no_name_and_goes_when_its_reader_leaves(console, http, long_video):
    def held():
        links = (each.resolve() for each in Path(f"/proc/{console.process.pid}/fd").iterdir())
        return [link for link in links if link.is_relative_to(console.scratch)]

    padding = (2 * MEGABYTE).to_bytes(4) + b"free" + bytes(2 * MEGABYTE - 8)
    large = {"file": ("long.mp4", long_video.read_bytes() + padding)}
    with http.stream("POST", "analyze", files=large) as answer:
        lines = answer.iter_lines()
        assert json.loads(next(lines))["start"]["frames"] == 800
        assert len(held()) == 1
        assert sum(each.stat().st_size for each in console.scratch.iterdir()) < 1000
    eventually(lambda: not held())


@pytest.mark.parametrize("server", ["console", "stack"])
def test_results_are_the_engines_and_a_photo_can_be_removed(server, request, knows_grace, media):
    with request.getfixturevalue(server).http() as http:
        grace = {"name": "Grace"}
        enrol(http, "Grace", media / "grace.jpg")
        (warning,) = enrol(http, "Grace", media / "eileen.jpg").json()["warnings"]
        wrong = grace | {"id": re.search(r"id is (\w+)", warning)[1]}
        assert http.delete("photo", params=wrong).json() == {"warnings": []}
        assert http.delete("photo", params=wrong).status_code == 404

        _, *lines, end = http.post("analyze", files=upload(media / "crossing.mp4")).iter_lines()
        assert http.delete("person", params=grace).is_success
    expected = [json.loads(each.to_json()) for each in knows_grace.analyze(media / "crossing.mp4")]
    assert list(map(json.loads, lines)) == [each | {"source": "crossing.mp4"} for each in expected]
    assert len(json.loads(end)["end"]["strangers"]) >= 1


def test_a_damaged_video_gives_what_it_has_and_says_so(http, media):
    whole = (media / "crossing.mp4").read_bytes()
    cut = {"file": ("cut.mp4", whole[: len(whole) // 2])}
    _, *lines, end = http.post("analyze", files=cut).iter_lines()
    assert f"cut short; {len(lines)} frames" in json.loads(end)["end"]["error"]
    with av.open(io.BytesIO(http.post("playable", files=cut).content)) as copy:
        assert len(list(copy.decode(video=0))) == len(lines)


def test_a_broadcast_recording_keeps_its_sound_and_its_name(http):
    with av.open(recording := io.BytesIO(), "w", "mpegts") as output:
        video = output.add_stream("mpeg2video", 25, width=64, height=64)
        sound = output.add_stream("mp2", 48_000)
        second = av.AudioFrame.from_ndarray(np.zeros((2, 48_000), np.float32), "fltp")
        second.sample_rate, second.pts = 48_000, 0
        for _ in range(25):
            output.mux(video.encode(av.VideoFrame.from_ndarray(np.zeros((64, 64, 3), np.uint8))))
        output.mux(video.encode(None) + sound.encode(second) + sound.encode(None))
    sent = {"file": (name := 'Zoë "1"; 李.ts', recording.getvalue())}
    start, first, *_ = map(json.loads, http.post("analyze", files=sent).iter_lines())
    assert (start["start"]["playable"], first["source"]) == (False, name)
    with av.open(io.BytesIO(http.post("playable", files=sent).content)) as copy:
        assert sum(frame.samples for frame in copy.decode(audio=0)) >= 45_000


def test_a_spreadsheet_runs_no_name(http, knows_grace, media):
    line = knows_grace.analyze_photo(media / "grace.jpg").to_json()
    names = ["=1+1", "+1", "-1", "@SUM(A1)", "<b>=1+1", 'Zoë;=1,"2"']
    lines = "\n".join(line.replace('"Grace"', json.dumps(name)) for name in names)
    table = http.post("csv", files={"file": lines.encode()}).content.decode("utf-8-sig")
    shown = [row["person"] for row in csv.DictReader(io.StringIO(table))]
    assert shown == [f"'{name}" for name in names[:4]] + names[4:]
    refused = http.post("csv", files={"file": f"{lines}\n{{}}".encode()})
    assert refusal(refused) == (400, "line 7 is not a result in JSON Lines")


@pytest.mark.parametrize(
    ("method", "path", "sent", "status", "words"),
    [
        ("GET", "person?name=Nobody", {}, 404, "nobody is enrolled as Nobody"),
        ("GET", "people?limit=0", {}, 400, "between 1 and 1,000"),
        ("GET", "people?text=%00", {}, 400, "control characters"),
        ("GET", "events?limit=many", {}, 400, "limit"),
        ("GET", "camera/preview?name=none", {}, 404, "no camera"),
        ("GET", "jobs/1/report", {}, 404, "only a stack"),
        ("POST", "analyze", {"files": {"file": ("a.mp4", b"text")}}, 400, "a.mp4: not a photo"),
        ("POST", "analyze", {"files": {"file": ("a.jpg", b"")}}, 400, "a.jpg"),
        ("POST", "photos", {"data": {"name": "Ada"}}, 400, "file"),
        ("POST", "cameras", {"json": {"name": "a", "address": "a.mp4"}}, 400, "must start with"),
        ("POST", "cameras", {"json": {"address": "rtsp://a:hunter2@127.0.0.1"}}, 400, "name"),
        ("POST", "models/activate", {"json": {"name": "embedder-9"}}, 400, "no model"),
        ("POST", "models/rollback", {}, 400, "no activation"),
    ],
)
def test_mistakes_are_explained(http, method, path, sent, status, words):
    given, reason = refusal(http.request(method, path, **sent))
    assert (given, words in reason, "hunter2" in reason) == (status, True, False), reason


def test_cameras_outlast_a_restart_and_one_that_is_away_says_why(console, http, camera):
    def states():
        return {each["name"]: each["state"] for each in http.get("cameras").json()}

    away = f"rtsp://guard:hunter2@127.0.0.1:{free_port()}/live"
    for name, address in {"door": camera.url, "yard": away}.items():
        http.post("cameras", json={"name": name, "address": address})
    assert http.post("cameras", json={"name": "DOOR", "address": away}).status_code == 409
    assert console.stop() == 0
    console.start()
    eventually(lambda: states() == {"door": "live", "yard": "retrying"})
    listed = http.get("cameras").text
    assert "Connection refused" in listed
    assert "hunter2" not in listed + console.log.read_text()
    for name in states():
        http.delete("camera", params={"name": name})
