"""A job, as its submitter sees it."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from mien.evaluation.report import Report


class JobState(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"


UNFINISHED = JobState.QUEUED, JobState.RUNNING


@dataclass(frozen=True, kw_only=True)
class Job:
    id: int
    recipe: str
    data: str
    state: JobState
    submitted_at: datetime
    epochs: int
    epochs_done: float
    score: float | None
    """The last whole epoch's, on the validation split."""
    attempts: int
    error: str | None
    model: str | None
    """The name of the model that it made, which is not active yet."""
    report: Report | None = None
