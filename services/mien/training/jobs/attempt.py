"""One attempt at one job, as a process. Its arguments are the job, the attempt and a folder."""

import logging
import os
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
from filelock import FileLock

from mien.core.environment import secret
from mien.core.errors import MienError, UnavailableError
from mien.pipeline import Mien
from mien.serving.children import die_with_parent
from mien.serving.chores import Chore
from mien.shelf.runs import LOCK
from mien.training.jobs.board import LEASE_SECONDS, OUTAGE_STATUS, Attempt, JobBoard
from mien.training.jobs.uploads import Uploads
from mien.training.material import Material, from_gallery

if TYPE_CHECKING:
    from mien.training.loop import Step

log = logging.getLogger(__name__)

BEAT_SECONDS = 1.0
PATIENCE_SECONDS = LEASE_SECONDS - 5
NICENESS = 10  # cameras come first


class Heartbeat:
    """Ends the process, in the middle of whatever it does, before its job can pass to another."""

    def __init__(self, board: JobBoard, attempt: Attempt) -> None:
        self._board = board
        self._attempt = attempt
        self._progress: tuple[float, float | None] | None = None
        self._beat()
        Chore("beating", self._beat, BEAT_SECONDS)
        Chore("watching the lease", self._check, BEAT_SECONDS)  # a beat may hang

    def note(self, step: "Step") -> None:
        self._check()
        self._progress = step.epochs_done, step.score

    def _beat(self) -> None:
        sent = time.monotonic()
        if not self._board.beat(self._attempt, self._progress):
            os._exit(0)
        self._held_until = sent + PATIENCE_SECONDS

    def _check(self) -> None:
        if time.monotonic() > self._held_until:
            os._exit(OUTAGE_STATUS)


def run_attempt(mien: Mien, attempt: Attempt, folder: Path) -> None:
    board = JobBoard(mien.database)
    heartbeat = Heartbeat(board, attempt)
    with suppress(AttributeError):  # Windows has none
        os.nice(NICENESS)
    try:
        from mien.training.run import run_recipe  # only now, since torch is slow to import

        recipe, options, upload = board.order(attempt.job)
        folder.mkdir(0o700, parents=True, exist_ok=True)
        if upload:
            columns = Uploads(mien.database).read(upload, folder)
            material = Material.of(board.job(attempt.job).data, columns)
        else:
            material = from_gallery(mien.gallery, folder)
        with (
            FileLock(folder / LOCK),  # an earlier attempt may be only suspended
            run_recipe(mien, recipe, options, material, folder, heartbeat.note) as product,
        ):
            board.succeed(attempt, product.model, product.report, activate=product.activate)
    except UnavailableError:
        raise
    except (MienError, OSError) as error:
        board.fail(attempt, error)
    except Exception as error:
        board.fail(attempt, f"{type(error).__name__}; the worker's log has the details")
        raise


if __name__ == "__main__":
    die_with_parent()
    cv2.setNumThreads(1)
    job, number, place = sys.argv[1:]
    try:
        engine = Mien(database=secret("MIEN_DATABASE"))
        run_attempt(engine, Attempt(int(job), int(number)), Path(place))
    except UnavailableError as outage:
        log.warning("job %s: %s", job, outage)
        sys.exit(OUTAGE_STATUS)
