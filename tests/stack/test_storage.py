"""The gallery and the events, on both databases."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from mien.core.errors import CursorError
from mien.core.settings import Settings
from mien.gateway.camera_list import CameraList
from mien.gateway.event_log import EventLog
from mien.media.hosts import CameraHosts
from mien.pipeline import Mien
from mien.pipeline.events import Event, EventKind
from mien.serving.calls import Call
from mien.store import schema
from mien.store.opening import open_database
from mien.store.schema import events
from tests.servers import Postgres

DAY = timedelta(1)


@pytest.fixture(params=["sqlite", "postgres"])
def settings(request, tmp_path):
    url = (
        request.getfixturevalue("postgres").new_database() if request.param == "postgres" else None
    )
    return Settings(data=tmp_path, database=url)


def started(camera, track, age=timedelta()):
    return Event(EventKind.TRACK_STARTED, camera, "run", track, datetime.now(UTC) - age)


def test_replicas_that_start_together_build_the_schema_once(settings):
    with ThreadPoolExecutor() as pool:
        databases = list(pool.map(open_database, [settings] * 3))
    with databases[0].reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []


def test_a_reader_misses_nothing_that_several_gateways_write(settings):
    logs = [EventLog(open_database(settings), DAY) for _ in range(3)]
    heard = []
    with ThreadPoolExecutor() as pool:
        for name, log in zip("abc", logs, strict=True):
            pool.submit(log.record, [started(name, track) for track in range(700)])
        for page, cursor in logs[0].follow(0, [], Call(30)):
            heard += page
            if cursor == 2100:
                break
    assert [event.cursor for event in heard] == list(range(1, 2101))
    assert [event.track for event in heard if event.camera == "b"] == list(range(700))
    for log in logs:
        log.close()


def test_events_expire_and_a_cursor_from_before_them_is_refused(settings):
    with closing(EventLog(database := open_database(settings), DAY)) as log:
        log.store([started("hall", 1, 3 * DAY), started("hall", 2, 2 * DAY)])
        with database.writing() as connection:
            connection.execute(events.update().values(stored_at=events.c.at))
        fresh, by_a_wrong_clock = started("hall", 3), started("board", 4, 20_000 * DAY)
        log.store([fresh, by_a_wrong_clock])
        log.store([fresh])
        log.expire()
        for after in (0, 2):
            kept, _ = next(log.follow(after, [], Call(5)))
            assert [each.at for each in kept] == [fresh.at, by_a_wrong_clock.at]
        with pytest.raises(CursorError):
            next(log.follow(1, [], Call(5)))


def test_the_stored_cameras_and_events_of_version_0002_still_open(tmp_path):
    with closing(sqlite3.connect(tmp_path / "mien.db")) as raw:
        raw.executescript((Path(__file__).parents[1] / "data/gallery-0002.sql").read_text("utf-8"))
    database = open_database(Settings(data=tmp_path))
    assert CameraList(database, CameraHosts()).named("hall").address == "rtsp://192.0.2.7/live"
    with closing(EventLog(database, 36_500 * DAY)) as log:
        (event,), _ = next(log.follow(0, [], Call(5)))
    assert (event.person, event.at) == ("Zoë", datetime(2027, 1, 4, 9, 30, tzinfo=UTC))


def test_forgetting_on_postgres_leaves_no_trace_in_its_tables_and_it_survives_a_restart(
    media, runtime
):
    def tables():
        server.execute("CHECKPOINT")
        return b"".join(path.read_bytes() for path in server.folder.glob("base/*/*"))

    with Postgres() as server, Mien(database=server.url(), runtime=runtime) as mien:
        mien.enroll("Grace Hopper", media / "grace.jpg")
        mien.enroll("Eileen Collins", media / "eileen.jpg")
        server.execute("ANALYZE")
        (portrait,) = mien.person("Grace Hopper").portraits
        traces = b"Grace Hopper", portrait.png[200:232], portrait.digest
        assert all(map(tables().__contains__, traces))
        server.stop()
        server.start()
        mien.forget("Grace Hopper")
        assert not any(map(tables().__contains__, traces))
        assert mien.analyze_photo(media / "eileen.jpg").names == ["Eileen Collins"]
