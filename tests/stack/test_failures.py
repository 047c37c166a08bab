"""Each part of the stack dies in the middle of a file, with a camera running."""

import time
from concurrent.futures import ThreadPoolExecutor
from itertools import islice, takewhile

import grpc
import psutil
import pytest

from mien.core.errors import UnavailableError
from mien.serving.transfers import chunks_of
from mien.v1.gateway_pb2_grpc import GatewayStub
from tests.servers import WITHOUT_TRAINING, Stack, eventually


@pytest.fixture(scope="module")
def fragile(tmp_path_factory, media, camera):
    """`mien up` as it comes: its own Redis, SQLite and no token."""
    folder = tmp_path_factory.mktemp("fragile")
    with (
        Stack(*WITHOUT_TRAINING, log=folder / "log", MIEN_DATA=folder) as stack,
        stack.client() as client,
    ):
        client.enroll("Grace", media / "grace.jpg")
        client.add_camera("hall", camera.url)
        yield stack
    assert "Traceback" not in stack.log.read_text()


@pytest.fixture(scope="module")
def expected(fragile, long_video):
    with fragile.client() as client:
        return list(client.analyze(long_video, expression=True))


def seconds_until_the_camera_names(client):
    started = time.monotonic()
    time.sleep(0.5)  # for what was already on its way
    eventually(
        lambda: next(each for each in client.watch("hall") if each.names),
        ignoring=[UnavailableError],
    )
    return time.monotonic() - started


@pytest.mark.parametrize(
    "victim",
    ["detection", "tracking", "embedding", "expression", "verification", "gateway", "redis-server"],
)
def test_every_result_still_arrives_once_and_in_order(fragile, expected, long_video, victim):
    with fragile.client() as client, ThreadPoolExecutor() as pool:
        results = client.analyze(long_video, expression=True)
        early = list(islice(results, 50))
        fragile.children()[victim].kill()
        resumed = pool.submit(seconds_until_the_camera_names, client)
        assert early + list(results) == expected
        assert resumed.result() < 10


def test_a_plain_call_fails_clearly_after_a_whole_beginning(fragile, long_video):
    with fragile.channel() as channel, long_video.open("rb") as file:
        call = GatewayStub(channel).AnalyzeVideo(chunks_of(file, "long.mp4"))
        frames = [result.frame for result in next(call).results]
        fragile.children()["tracking"].kill()
        with pytest.raises(grpc.RpcError, match="tracking service"):
            frames.extend(result.frame for message in call for result in message.results)
        assert call.code() == grpc.StatusCode.UNAVAILABLE
    assert frames == list(range(len(frames)))


def test_no_acknowledged_enrolment_is_lost(fragile, media):
    def enroll(number):
        try:
            return client.enroll(f"Eileen {number}", media / "eileen.jpg").name
        except UnavailableError:
            return None

    with fragile.client() as client, ThreadPoolExecutor(3) as pool:
        outcomes = pool.map(enroll, range(30))
        acknowledged = set(islice(outcomes, 5))
        fragile.children()["verification"].kill()
        acknowledged |= set(outcomes) - {None}
        assert len(acknowledged) >= 24
        assert acknowledged <= {person.name for person in client.people()}


def test_a_restart_keeps_the_cameras_and_a_subscriber_misses_nothing(fragile):
    with fragile.client() as client:
        events = client.events()
        heard = [next(events)]
        children = list(fragile.children().values())
        assert fragile.stop() == 0
        assert not any(child.is_running() for child in children)
        fragile.start()
        while heard[-1].run == heard[0].run:
            heard.append(next(events))
        stored = client.events(after=heard[0].cursor)
        assert heard[1:-1] == list(takewhile(lambda event: event != heard[-1], stored))


def test_nothing_outlives_a_killed_mien_up(fragile):
    children = list(fragile.children().values())
    assert len(children) == 8
    fragile.kill()

    def is_gone(child):
        return not child.is_running() or child.status() == psutil.STATUS_ZOMBIE

    eventually(lambda: all(map(is_gone, children)), ignoring=[psutil.NoSuchProcess])
