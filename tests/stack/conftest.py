from contextlib import suppress

import pytest

from examples.scenes import crossing, write_video
from mien.core.errors import MienError
from tests.cameras import RtspCamera
from tests.servers import Postgres, Redis, Stack

TOKEN = "a-token-for-the-tests"


@pytest.fixture(scope="session")
def redis():
    with Redis() as server:
        yield server


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def stack(redis, postgres, tmp_path_factory):
    """One for all tests that leave it running: on PostgreSQL, with a token."""
    with Stack(
        log=tmp_path_factory.mktemp("stack") / "log",
        MIEN_REDIS=redis.url,
        MIEN_DATABASE=postgres.new_database(),
        MIEN_TOKEN=TOKEN,
        MIEN_CAMERA_HOSTS="127.0.0.1",
    ) as running:
        yield running
    assert "Traceback" not in running.log.read_text()


@pytest.fixture
def client(stack, media):
    """It knows Grace, and leaves nothing behind."""
    with stack.client() as mien:
        mien.enroll("Grace", media / "grace.jpg")
        yield mien
    with stack.client() as mien, suppress(MienError):
        for camera in mien.cameras():
            mien.remove_camera(camera.name)
        mien.forget(*(person.name for person in mien.people()))


@pytest.fixture
def channel(stack):
    with stack.channel() as opened:
        yield opened


@pytest.fixture(scope="session")
def long_video(tmp_path_factory):
    """800 frames: far more than the streams between the stages hold."""
    there = crossing()
    return write_video(tmp_path_factory.mktemp("long") / "long.mp4", (there + there[::-1]) * 4)


@pytest.fixture(scope="session")
def camera():
    """Grace and a stranger, each in view for most of every four seconds."""
    with RtspCamera(crossing(48), fps=12, login="guard:hunter2") as running:
        yield running
