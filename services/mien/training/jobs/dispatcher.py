"""Keeping the broker's queue true to the board, whatever dies."""

import logging
import time

from prometheus_client import Gauge

from mien.training.jobs.board import LEASE_SECONDS, Attempt, JobBoard
from mien.training.jobs.broker import Broker
from mien.training.jobs.records import JobState

log = logging.getLogger(__name__)

JOBS = Gauge("mien_jobs", "Training jobs that have not ended.", ["state"])


class Dispatcher:
    """Any number may run at once."""

    def __init__(self, board: JobBoard, broker: Broker) -> None:
        self._board = board
        self._broker = broker
        self._heard: dict[tuple[Attempt, int], float] = {}

    def tend(self) -> None:
        self._release_the_silent()
        queued = self._board.all(JobState.QUEUED)
        JOBS.labels(JobState.QUEUED).set(len(queued))
        JOBS.labels(JobState.RUNNING).set(len(self._heard))
        if queued and self._broker.is_empty():
            self._broker.call_worker()

    def _release_the_silent(self) -> None:
        """Silence is timed on this host's clock alone, so the hosts' need not agree."""
        asked, beats = time.monotonic(), self._board.beats().items()
        self._heard = {beat: self._heard.get(beat, time.monotonic()) for beat in beats}
        for (attempt, _), heard in self._heard.items():
            if asked - heard > LEASE_SECONDS and self._board.release(attempt, died=True):
                log.warning("the worker of job %d fell silent", attempt.job)
