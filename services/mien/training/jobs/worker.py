"""A worker. Each job runs in a process of its own, which can be killed and frees its memory."""

import logging
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

from prometheus_client import Counter, Gauge

from mien.core.errors import MienError
from mien.core.settings import Settings
from mien.serving.chores import Chore
from mien.shelf.runs import discard_outdated_runs, runs_in
from mien.store.database import Database
from mien.training.jobs.board import OUTAGE_STATUS, Attempt, JobBoard
from mien.training.jobs.broker import Broker
from mien.training.jobs.records import UNFINISHED, JobState
from mien.verification.gallery import Gallery

log = logging.getLogger(__name__)

TIDY_SECONDS = 5

BUSY = Gauge("mien_worker_busy", "Whether this worker is running a job.")
ATTEMPTS = Counter("mien_job_attempts", "Attempts, by the state they left their job in.", ["state"])


class TrainingWorker:
    def __init__(self, settings: Settings, database: Database, broker: Broker) -> None:
        self._variables = os.environ | settings.as_variables()
        self._board = JobBoard(database)
        self._gallery = Gallery(database)
        self._data, self._identity = settings.data, database.identity()
        self._folder = runs_in(self._data) / f"jobs-{self._identity}"
        self._process: subprocess.Popen[bytes] | None = None
        self._working = threading.Lock()
        self._closing = False
        for state in set(JobState) - {JobState.RUNNING}:
            ATTEMPTS.labels(state)
        self._consuming = Chore("taking jobs", lambda: broker.consume(self._take), pause=1)
        self._tidying = Chore("deleting checkpoints", self._tidy, TIDY_SECONDS)

    def close(self) -> None:
        """A job in hand goes back to the queue."""
        self._closing = True
        self._consuming.stop()
        self._tidying.close()
        while self._working.locked():
            if self._process:
                self._process.kill()
            if self._working.acquire(timeout=0.1):
                break

    def _take(self) -> None:
        with self._working:
            try:
                if not self._closing and (attempt := self._board.claim()):
                    self._run(attempt)
            except (MienError, OSError) as error:  # the lease will lapse, and the job come again
                log.warning("running a job: %s", error)

    def _run(self, attempt: Attempt) -> None:
        log.info("job %d: attempt %d begins", *attempt)
        arguments = map(str, (*attempt, self._folder / str(attempt.job)))
        command = [sys.executable, "-P", "-m", "mien.training.jobs.attempt", *arguments]
        with BUSY.track_inprogress():
            # In a session of its own, so that Ctrl-C reaches the worker alone.
            self._process = subprocess.Popen(command, env=self._variables, start_new_session=True)
            status = self._process.wait()
        died = not self._closing and status != OUTAGE_STATUS
        if self._board.release(attempt, died=died) and died:
            log.warning("job %d: its process ended with status %d", attempt.job, status)
        state = self._board.job(attempt.job).state
        ATTEMPTS.labels(JobState.QUEUED if state in UNFINISHED else state).inc()
        log.info("job %d: %s", attempt.job, state)

    def _tidy(self) -> None:
        discard_outdated_runs(self._data, self._identity, self._gallery.last_erasure())
        if folders := list[Path](self._folder.glob("*")):
            needed = set(map(str, self._board.resumable()))
            for folder in folders:
                if folder.name not in needed:
                    shutil.rmtree(folder, ignore_errors=True)
