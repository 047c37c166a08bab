"""The jobs, in SQL. Each change of state is one conditional update, which one rival wins."""

import math
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any, NamedTuple

import sqlalchemy as sa

from mien.core.errors import JobError, UnknownJobError
from mien.evaluation.report import Report
from mien.models.trained import TrainedModel
from mien.serving.status import as_text
from mien.shelf.models import add_activation, add_model
from mien.store.database import Database
from mien.store.schema import LARGEST_ID, jobs
from mien.store.times import from_stored, to_stored
from mien.training.jobs.messages import decode_report, encode_report
from mien.training.jobs.records import UNFINISHED, Job, JobState
from mien.training.jobs.uploads import keep_longer, take_upload
from mien.training.material import GALLERY
from mien.v1 import training_pb2

LEASE_SECONDS = 20
"""An attempt that has not beaten for this long is dead, for it will have stopped itself."""
MOST_DEATHS = 5
OUTAGE_STATUS = 75
"""With which an attempt's process ends when the database is away. That is no death."""
_FAILED = jobs.c.state == JobState.FAILED
_HAS_UPLOAD = jobs.c.upload_id.is_not(None)


class Attempt(NamedTuple):
    """One worker's right to run a job."""

    job: int
    number: int

    @property
    def update(self) -> sa.Update:
        """Changes nothing once the job is cancelled, or has passed to another attempt."""
        return jobs.update().filter_by(id=self.job, attempts=self.number, state=JobState.RUNNING)


class Order(NamedTuple):
    recipe: str
    options: dict[str, Any]
    upload: int | None
    """Without one, it learns from the gallery."""


class JobBoard:
    def __init__(self, database: Database) -> None:
        self._database = database

    def submit(self, order: Order, *, keep_upload: bool) -> Job:
        with self._database.writing() as connection:
            added = jobs.insert().values(
                recipe=order.recipe,
                options=order.options,
                upload_id=(upload := order.upload),
                data=take_upload(connection, upload, keep=keep_upload) if upload else GALLERY,
                state=JobState.QUEUED,
                submitted_at=to_stored(datetime.now(UTC)),
                **dict.fromkeys(("attempts", "beats", "deaths", "epochs_done"), 0),
            )
            return _job_of(connection.execute(added.returning(jobs)).one())

    def job(self, number: int) -> Job:
        row = self._row(number)
        stored = row.report and training_pb2.Report.FromString(row.report)
        return _job_of(row, decode_report(row.model, stored) if stored else None)

    def order(self, number: int) -> Order:
        row = self._row(number)
        return Order(row.recipe, row.options, row.upload_id)

    def all(self, *states: JobState) -> list[Job]:
        """Oldest first, without their reports."""
        wanted = jobs.select().where(jobs.c.state.in_(states or list(JobState))).order_by(jobs.c.id)
        with self._database.reading() as connection:
            return list(map(_job_of, connection.execute(wanted)))

    def beats(self) -> Mapping[Attempt, int]:
        running = sa.select(jobs.c.id, jobs.c.attempts, jobs.c.beats).filter_by(
            state=JobState.RUNNING
        )
        with self._database.reading() as connection:
            return {Attempt(*attempt): beats for *attempt, beats in connection.execute(running)}

    def cancel(self, number: int) -> Job:
        unfinished = jobs.c.id == self.job(number).id, jobs.c.state.in_(UNFINISHED)
        self._change(jobs.update().where(*unfinished).values(state=JobState.CANCELLED))
        if (job := self.job(number)).state is not JobState.CANCELLED:
            raise JobError(f"job {number} has already {job.state}")
        return job

    def retry(self, number: int) -> Job:
        """A job on the gallery starts afresh, since its checkpoint went when it failed."""
        job = self.job(number)
        failed = jobs.update().where(jobs.c.id == job.id, _FAILED)
        if job.data == GALLERY:
            again = failed.values(epochs_done=0, score=None)
        else:
            again = failed.where(_HAS_UPLOAD)
        if self._change(again.values(state=JobState.QUEUED, deaths=0, error=None)):
            return self.job(number)
        if (state := self.job(number).state) is JobState.FAILED:
            raise JobError(f"job {number}'s upload has expired; submit it again")
        raise JobError(f"only a failed job can be retried, and job {number}'s state is {state}")

    def resumable(self) -> set[int]:
        """The jobs whose checkpoints may yet be needed."""
        wanted = sa.select(jobs.c.id).where(jobs.c.state.in_(UNFINISHED) | (_FAILED & _HAS_UPLOAD))
        with self._database.reading() as connection:
            return set(connection.scalars(wanted))

    def claim(self) -> Attempt | None:
        """At the oldest job that is queued."""
        oldest = sa.select(sa.func.min(jobs.c.id)).filter_by(state=JobState.QUEUED).correlate(None)
        claimed = (
            jobs.update()
            .filter_by(id=oldest.scalar_subquery(), state=JobState.QUEUED)
            .values(state=JobState.RUNNING, attempts=jobs.c.attempts + 1)
        )
        with self._database.writing() as connection:
            row = connection.execute(claimed.returning(jobs.c.id, jobs.c.attempts)).first()
        return Attempt(*row) if row else None

    def beat(self, attempt: Attempt, progress: tuple[float, float | None] | None) -> bool:
        """Say that it lives, and how many epochs in at what score. Gives whether it may go on."""
        update = attempt.update.values(beats=jobs.c.beats + 1)
        if progress:
            done, score = progress
            deaths = sa.case((jobs.c.epochs_done < math.floor(done), 0), else_=jobs.c.deaths)
            update = update.values(epochs_done=done, score=score, deaths=deaths)
        return self._change(update)

    def succeed(
        self, attempt: Attempt, model: TrainedModel, report: Report, *, activate: bool = False
    ) -> None:
        """The model is registered with the job's end, and so exactly once."""
        ended = attempt.update.values(
            state=JobState.SUCCEEDED,
            epochs_done=model.card.options["epochs"],
            report=encode_report(report).SerializeToString(),
        )
        with self._database.writing() as connection:
            if connection.execute(ended).rowcount:
                name = add_model(connection, model.card, model.onnx)
                connection.execute(jobs.update().filter_by(id=attempt.job).values(model=name))
                if activate:
                    add_activation(connection, name)

    def fail(self, attempt: Attempt, reason: object) -> None:
        self._fail(attempt.update, reason)

    def release(self, attempt: Attempt, *, died: bool) -> bool:
        """Queue the job again, unless it keeps killing its workers. Gives whether it was held."""
        hopeless = attempt.update.where(jobs.c.deaths + int(died) >= MOST_DEATHS)
        reason = f"it died {MOST_DEATHS} times in one epoch; the worker may be short of memory"
        again = attempt.update.values(state=JobState.QUEUED, deaths=jobs.c.deaths + int(died))
        return self._fail(hopeless, reason) or self._change(again)

    def _fail(self, update: sa.Update, reason: object) -> bool:
        failed = update.values(state=JobState.FAILED, error=as_text(reason))
        with self._database.writing() as connection:
            job = connection.execute(failed.returning(jobs.c.upload_id)).first()
            if job and job.upload_id:
                keep_longer(connection, job.upload_id)
        return job is not None

    def _change(self, update: sa.Update) -> bool:
        with self._database.writing() as connection:
            return bool(connection.execute(update).rowcount)

    def _row(self, number: int) -> sa.Row[Any]:
        with self._database.reading() as connection:
            row = connection.execute(jobs.select().filter_by(id=min(number, LARGEST_ID))).first()
        if row is None:
            raise UnknownJobError(f"there is no job {number}")
        return row


def _job_of(row: sa.Row[Any], report: Report | None = None) -> Job:
    return Job(
        id=row.id,
        recipe=row.recipe,
        data=row.data,
        state=JobState(row.state),
        submitted_at=from_stored(row.submitted_at),
        epochs=row.options["epochs"],
        epochs_done=float(row.epochs_done),
        score=row.score,
        attempts=row.attempts,
        error=row.error,
        model=row.model,
        report=report,
    )
