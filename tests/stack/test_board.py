"""The rules by which a job runs once, on both databases."""

import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import numpy as np
import pytest
import sqlalchemy as sa

from mien.bus.connection import Bus
from mien.core.errors import JobError
from mien.core.settings import Settings
from mien.evaluation.report import Report
from mien.gateway.camera_list import CameraList
from mien.media.hosts import CameraHosts
from mien.models.trained import shipped_model
from mien.shelf.models import ModelShelf
from mien.store.opening import open_database
from mien.store.schema import upload_parts
from mien.training.jobs import dispatcher
from mien.training.jobs.board import MOST_DEATHS, JobBoard, Order
from mien.training.jobs.broker import Broker
from mien.training.jobs.records import JobState
from mien.training.jobs.uploads import Uploads
from tests.servers import Redis

ROWS = np.arange(3000).reshape(-1, 2)


@pytest.fixture(params=["sqlite", "postgres"])
def database(request, tmp_path, postgres):
    url = postgres.new_database() if request.param == "postgres" else None
    with closing(open_database(Settings(data=tmp_path, database=url))) as opened:
        yield opened


@pytest.fixture
def board(database):
    """With job 1 queued, on upload 1."""
    uploads, board = Uploads(database), JobBoard(database)
    with uploads.begin() as (upload, append):
        append({"rows": ROWS[:700]})
        append({"rows": ROWS[700:]})
        uploads.complete(upload, "some")
    board.submit(Order("head", {"epochs": 9}, upload), keep_upload=False)
    return board


def test_one_rival_wins_and_a_superseded_attempt_changes_nothing(board, database):
    with ThreadPoolExecutor(8) as pool:
        (first,) = filter(None, pool.map(lambda _: board.claim(), range(8)))
    board.release(first, died=True)
    second = board.claim()
    assert not board.beat(first, (5, 0.5))
    board.fail(first, "too late")
    for attempt in (first, second, second):
        board.succeed(attempt, shipped_model(), Report("", {"accuracy": 0.5}, []), activate=True)
    job = board.job(1)
    assert (job.state, job.error, job.report.figures) == (
        JobState.SUCCEEDED,
        None,
        {"accuracy": 0.5},
    )
    assert [each.name for each in ModelShelf(database).listing()[2:]] == [job.model]
    assert ModelShelf(database).active_name() == job.model
    assert ModelShelf(database).roll_back() == "expression-0"  # so it was activated once


def test_a_job_is_given_up_only_if_it_keeps_dying_in_one_epoch(board):
    for epoch, died in [(each, True) for each in range(1, 8)] + [(7, False)] * 8:
        board.beat(attempt := board.claim(), (epoch + 0.5, None))
        board.release(attempt, died=died)
    for _ in range(MOST_DEATHS - 1):
        board.release(board.claim(), died=True)
    assert "memory" in board.job(1).error


def test_a_failed_job_can_be_retried_and_keeps_its_place(board, database):
    with pytest.raises(JobError, match="state is queued"):
        board.retry(1)
    board.fail(board.claim(), "the disk is full")
    Uploads(database).expire()
    board.submit(Order("head", {"epochs": 1}, 1), keep_upload=False)
    assert board.resumable() == {1, 2}
    assert board.retry(1).error is None
    assert [board.claim() for _ in range(3)] == [(1, 2), (2, 1), None]


def test_a_failed_job_on_the_gallery_starts_afresh_and_one_whose_upload_is_gone_cannot(
    board, database, monkeypatch
):
    monkeypatch.setattr("mien.training.jobs.uploads.KEPT", timedelta(seconds=-1))
    board.submit(Order("siamese", {"epochs": 9}, None), keep_upload=False)
    for attempt in (board.claim(), board.claim()):
        board.beat(attempt, (3.5, 0.9))
        board.fail(attempt, "the disk is full")
    Uploads(database).expire()
    assert board.resumable() == set()
    with pytest.raises(JobError, match="upload has expired"):
        board.retry(1)
    job = board.retry(2)
    assert (job.state, job.epochs_done, job.score, job.error) == (JobState.QUEUED, 0, None, None)
    assert board.claim() == (2, 2)


def test_an_upload_lasts_as_long_as_its_job(board, database, tmp_path):
    uploads = Uploads(database)
    uploads.expire()
    assert (uploads.read(1)["rows"] == ROWS).all()
    board.cancel(1)
    uploads.expire()
    with database.reading() as connection:
        assert connection.scalar(sa.select(sa.func.count()).select_from(upload_parts)) == 0
    assert board.job(1).data == "some"
    assert not any(ROWS[400:410].tobytes() in path.read_bytes() for path in tmp_path.iterdir())


def test_the_stored_jobs_of_version_0004_still_open(tmp_path):
    with closing(sqlite3.connect(tmp_path / "mien.db")) as raw:
        raw.executescript((Path(__file__).parents[1] / "data/gallery-0004.sql").read_text("utf-8"))
    with closing(open_database(Settings(data=tmp_path))) as database:
        board = JobBoard(database)
        assert board.job(1).report.plots[0].counts.tolist() == [[1, 0], [1, 0]]
        waiting = board.order(board.claim().job)
        assert Uploads(database).read(waiting.upload)["labels"].tolist() == [3, 4]
        assert CameraList(database, CameraHosts()).named("hall").expression


def test_only_a_silent_attempt_loses_its_job(board, monkeypatch):
    monkeypatch.setattr(dispatcher, "LEASE_SECONDS", 0.05)
    with Redis() as redis:
        broker = Broker(Bus(redis.url))
        tend, attempt = dispatcher.Dispatcher(board, broker).tend, board.claim()
        for _ in range(3):
            assert board.beat(attempt, None)
            tend()
            time.sleep(0.1)
        assert broker.is_empty()
        tend()
        assert (board.job(1).state, broker.is_empty()) == (JobState.QUEUED, False)
