"""Cameras and their events."""

import json
import signal
import subprocess
import time
from datetime import UTC, datetime, timedelta
from itertools import islice

import pytest
from google.protobuf.empty_pb2 import Empty

from examples.scenes import scene
from mien.core.errors import NameTakenError, UnknownCameraError
from mien.gateway.client import EventKind
from mien.pipeline import Mien
from mien.v1.gateway_pb2 import SubscribeRequest
from mien.v1.gateway_pb2_grpc import GatewayStub
from mien.v1.verification_pb2_grpc import VerificationStub
from tests.cameras import MjpegCamera
from tests.servers import eventually

STARTED, NAMED, ENDED, CHANGED = EventKind
GRACE = scene(("grace", 320, 180, 110))


def state_of(client, name):
    return next(each for each in client.cameras() if each.name == name)


@pytest.fixture
def start(channel):
    """The cursor after which a test's own events come."""
    time.sleep(0.3)  # for the last test's cameras to end their tracks
    return next(GatewayStub(channel).Subscribe(SubscribeRequest())).cursor


def test_someone_comes_and_goes(client, start):
    with MjpegCamera([GRACE] * 10 + [scene()] * 20, fps=10) as door:
        client.add_camera("Front door", door.url)
        events = list(islice(client.events("FRONT DOOR", after=start), 4))
    assert [(each.kind, each.track, each.person) for each in events] == [
        (STARTED, 1, None),
        (NAMED, 1, "Grace"),
        (ENDED, 1, "Grace"),
        (STARTED, 2, None),
    ]
    assert abs(datetime.now(UTC) - events[-1].at) < timedelta(seconds=3)
    assert list(islice(client.events(after=events[0].cursor), 3)) == events[1:]

    client.rename("Grace", "Admiral")
    assert next(client.events(after=events[0].cursor)).person == "Admiral"
    client.forget("Admiral")
    left = list(islice(client.events(after=start), 3))
    assert [(each.kind, each.person) for each in left] == [
        (STARTED, None),
        (ENDED, None),
        (STARTED, None),
    ]


def test_a_camera_that_reads_expressions_tells_of_each_change(client, start):
    smiling = scene(("eileen", 320, 180, 110))
    with MjpegCamera([smiling], fps=10) as door:
        assert client.add_camera("door", door.url, expression=True).expression
        started, changed = islice(client.events("door", after=start), 2)
        (face,) = next(client.watch("door")).faces
    assert (started.kind, started.expression) == (STARTED, None)
    assert (changed.kind, changed.expression, face.expression.label) == (CHANGED, "happy", "happy")


def test_a_change_to_the_gallery_reaches_a_camera_within_a_second(client, media, redis):
    def seconds_until(names):
        started = time.monotonic()
        next(result for result in client.watch("hall") if result.names == names)
        return time.monotonic() - started

    with MjpegCamera([GRACE], fps=15) as hall:
        client.add_camera("hall", hall.url)
        seconds_until(["Grace"])
        client.forget("Grace")
        assert seconds_until([]) < 1
        eventually(
            lambda: (
                not any(
                    b"Grace" in (redis.client.dump(key) or b"") for key in redis.client.scan_iter()
                )
            ),
            3,
        )
        client.enroll("Again", media / "grace.jpg")
        assert seconds_until(["Again"]) < 1


def test_the_stack_takes_up_another_embedder_without_a_restart(
    client, stack, channel, calibrated, media, long_video, start
):
    def model():
        return VerificationStub(channel).DescribeGallery(Empty()).model

    with Mien(database=stack.variables["MIEN_DATABASE"]) as mien, MjpegCamera([GRACE], 10) as hall:
        client.add_camera("hall", hall.url)
        named = (each for each in client.events("hall", after=start) if each.kind is NAMED)
        first, under_way = next(named), client.analyze(long_video)
        next(under_way)
        client.shelf.activate(name := mien.shelf.add(*calibrated))
        try:
            eventually(lambda: model().startswith(name))
            second = next(named)
            assert (second.person, second.run != first.run) == ("Grace", True)
            assert {person for each in under_way for person in each.names} == {"Grace"}
            assert list(client.analyze(media / "grace.jpg")) == list(
                mien.analyze(media / "grace.jpg")
            )
        finally:
            assert client.shelf.roll_back() == "embedder-0"
            eventually(lambda: model().startswith("sface"))


def test_a_camera_that_goes_away_and_comes_back(client, stack, start):
    with MjpegCamera([GRACE], fps=10, login="guard:hunter2") as yard:
        assert "hunter2" not in repr(client.add_camera("yard", yard.url))
        with pytest.raises(NameTakenError):
            client.add_camera("YARD", yard.url)
        eventually(lambda: state_of(client, "yard").state == "live")
        yard.stop()
        eventually(lambda: "refused" in (state_of(client, "yard").error or ""))
        assert "hunter2" not in repr(client.cameras()) + stack.log.read_text()
        yard.start()
        events = list(islice(client.events(after=start), 5))
        assert [each.kind for each in events] == [STARTED, NAMED, ENDED, STARTED, NAMED]
        assert events[2].run != events[3].run

        results = client.watch("yard")
        next(results)
        client.remove_camera("yard")
        with pytest.raises(UnknownCameraError):
            list(results)
        assert next(client.events("yard", after=start)) == events[0]


def test_a_stalled_reader_holds_up_nobody(client, stack, camera, long_video, media):
    client.add_camera("lobby", camera.url)
    with stack.client() as idler:
        stalled = [idler.watch("lobby"), idler.events(), idler.analyze(long_video)]
        for each in stalled:
            next(each)
        before = eventually(lambda: state_of(client, "lobby").received)
        assert len(list(client.analyze(media / "crossing.mp4"))) == 100
        client.forget("Grace")
        eventually(lambda: state_of(client, "lobby").received > before + 12)
        assert [result.frame for result in stalled[-1]] == list(range(1, 800))


def test_the_commands(cli, command, client, stack, camera, start, monkeypatch):
    monkeypatch.setenv("MIEN_TOKEN", stack.credentials["token"])
    server = "--server", stack.address
    assert "name is needed" in cli("streams", "add", camera.url, "gate", *server, status=1).stderr
    cli("streams", "add", "gate", camera.url, *server)
    arguments = command("streams", "watch", "gate", "--after", str(start), "--json", *server)
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as watcher:
        assert (
            next(each for each in map(json.loads, watcher.stdout) if each["person"])["camera"]
            == "gate"
        )
        watcher.send_signal(signal.SIGTERM)
        assert watcher.wait(5) == 0
    (listed,) = json.loads(cli("streams", "list", "--json", *server).stdout)
    assert (listed["state"], listed["address"]) == ("live", f"rtsp://127.0.0.1:{camera.port}/live")
    cli("streams", "remove", "gate", *server)
    assert client.cameras() == []
