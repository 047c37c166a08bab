"""`mien jobs`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mien.cli import terminal
from mien.cli.options import Json, training_client, with_settings
from mien.cli.reports import REPORTS, Out, announce
from mien.core.errors import JobError
from mien.core.files import replacing

if TYPE_CHECKING:
    from mien.evaluation.report import Report
    from mien.training.client import Job, TrainingClient

app = typer.Typer(help="Follow and manage a running stack's training jobs.", no_args_is_help=True)

Number = Annotated[int, typer.Argument(metavar="JOB", help="The job's number.")]


@app.command("list")
@with_settings
def list_jobs(context: typer.Context, as_json: Json = False) -> None:
    """List the jobs, oldest first."""
    jobs = training_client(context).jobs()
    if as_json:
        print(json.dumps(list(map(as_dict, jobs))))
    elif jobs:
        headings = "job", "submitted", "recipe", "data", "state", "epochs", "model"
        terminal.table(headings, map(_row, jobs))
        for job in (each for each in jobs if each.error):
            terminal.warn(f"job {job.id}: {job.error}")
    else:
        terminal.note("There are no jobs.")


@app.command()
@with_settings
def watch(context: typer.Context, job: Number, out: Out = REPORTS, as_json: Json = False) -> None:
    """Follow a job to its end, and write its report. Ctrl-C leaves the job running."""
    announce(follow(training_client(context), job), out, as_json)


@app.command()
@with_settings
def cancel(context: typer.Context, job: Number) -> None:
    """Stop a job for good."""
    terminal.say(f"Cancelled job {training_client(context).cancel(job).id}")


@app.command()
@with_settings
def retry(context: typer.Context, job: Number) -> None:
    """Queue a failed job again. One with an upload has a day, and resumes its checkpoint."""
    terminal.say(f"Queued job {training_client(context).retry(job).id}")


@app.command()
@with_settings
def download(
    context: typer.Context,
    job: Number,
    file: Annotated[Path, typer.Argument(help="An ONNX file, for `mien models add`.")],
) -> None:
    """Write a job's model to a new file."""
    if file.exists():
        raise JobError(f"{file} exists; it was left as it is")
    contents = training_client(context).download(job)
    with replacing(file) as draft:
        draft.write_bytes(contents)
    terminal.say(f"Wrote {file}")


def follow(client: "TrainingClient", number: int) -> "Report":
    try:
        with terminal.epoch_bar() as show:
            for job in client.follow(number):
                show(job.epochs_done, job.epochs, job.score, job.state)
    except KeyboardInterrupt:
        terminal.note(f"Job {number} goes on. To stop it: mien jobs cancel {number}")
        raise
    if job.report is None:
        reason = f"failed: {job.error}" if job.error else f"was {job.state}"
        raise JobError(f"job {number} {reason}")
    return job.report


def as_dict(job: "Job") -> dict[str, object]:
    fields = {name: value for name, value in vars(job).items() if name != "report"}
    return fields | {"submitted_at": job.submitted_at.isoformat(timespec="seconds")}


def _row(job: "Job") -> list[object]:
    when, epochs = f"{job.submitted_at.astimezone():%Y-%m-%d %H:%M}", int(job.epochs_done)
    return [
        job.id,
        when,
        job.recipe,
        job.data,
        job.state,
        f"{epochs}/{job.epochs}",
        job.model or "",
    ]
