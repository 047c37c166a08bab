"""Trained models, and the jobs that make them."""

import math
from contextlib import closing
from dataclasses import asdict
from datetime import datetime
from http import HTTPStatus
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

from fastapi import APIRouter, Body
from pydantic import BaseModel, ConfigDict, Field

from mien.console.answers import data_url
from mien.console.backend import Backend, Served
from mien.core.errors import JobError, UnknownJobError
from mien.models.trained import Kind
from mien.training.client import JobState, TrainingClient

router = APIRouter(tags=["Models and jobs"])


class Model(BaseModel):
    name: str
    kind: Kind
    active: bool
    card: dict[str, Any] = Field(description="As in `mien models list --json`.")


class Active(BaseModel):
    name: str


class Job(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: int
    recipe: str
    data: str
    state: JobState
    submitted_at: datetime
    epochs: int
    epochs_done: float
    score: float | None
    error: str | None
    model: str | None


class Report(BaseModel):
    figures: dict[str, float]
    plots: dict[str, str]


@router.get("/models")
def list_models(backend: Served) -> list[Model]:
    """The embedders and the expression models, and which of each is active."""
    return [
        Model(name=name, kind=card.kind, active=active, card=asdict(card))
        for name, card, active in backend.mien.shelf.listing()
    ]


@router.post("/models/activate", status_code=HTTPStatus.NO_CONTENT)
def activate_model(backend: Served, name: Annotated[str, Body(embed=True)]) -> None:
    """Use this model from now on."""
    backend.mien.activate(name)


@router.post("/models/rollback")
def roll_back(backend: Served) -> Active:
    """Undo the last activation, and name the model that is then active."""
    return Active(name=backend.mien.shelf.roll_back())


@router.get("/jobs")
def list_jobs(backend: Served) -> list[Job]:
    """A stack's training jobs, oldest first. The embedded engine has none."""
    return list(map(Job.model_validate, backend.trainer.jobs())) if backend.trainer else []


@router.get("/jobs/{job}/report")
def show_report(backend: Served, job: int) -> Report:
    """The figures and plots of a job that has succeeded."""
    with closing(_trainer(backend).follow(job)) as states:
        if not (report := next(states).report):
            raise JobError(f"job {job} has no report, since it has not succeeded")
    with TemporaryDirectory() as scratch:
        saved = [path for path in report.save(Path(scratch)) if path.suffix == ".png"]
        plots = {path.stem: data_url(path.read_bytes(), "png") for path in saved}
    figures = {name: value for name, value in report.figures.items() if math.isfinite(value)}
    return Report(figures=figures, plots=plots)


@router.post("/jobs/{job}/cancel")
def cancel_job(backend: Served, job: int) -> Job:
    """Stop a job for good."""
    return Job.model_validate(_trainer(backend).cancel(job))


@router.post("/jobs/{job}/retry")
def retry_job(backend: Served, job: int) -> Job:
    """Queue again, from its checkpoint, a job that failed in the last day."""
    return Job.model_validate(_trainer(backend).retry(job))


def _trainer(backend: Backend) -> TrainingClient:
    if backend.trainer is None:
        raise UnknownJobError("only a stack has jobs; see `mien up`")
    return backend.trainer
