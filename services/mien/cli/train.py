"""`mien train`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from mien.cli import jobs, terminal
from mien.cli.options import Json, engine, needing, server, training_client
from mien.cli.reports import REPORTS, Out, announce
from mien.core.errors import SettingsError

if TYPE_CHECKING:
    from mien.evaluation.report import Report


def train(
    context: typer.Context,
    recipe: Annotated[
        str,
        typer.Argument(
            help="For expression: head, m-densenet, sge, refine or adapt. "
            "For identity: siamese, arcface, joint, distil or frontal."
        ),
    ],
    dataset: Annotated[
        Path | None,
        typer.Argument(
            exists=True,
            help="Labelled expressions, or a folder of people. Default for siamese: the gallery.",
        ),
    ] = None,
    target: Annotated[
        list[str] | None,
        typer.Option(metavar="FOOTAGE", help="Unlabelled video or photos, for sge and adapt."),
    ] = None,
    epochs: Annotated[int | None, typer.Option(metavar="N", help="Default: the recipe's.")] = None,
    assignments: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="Another option, such as seed=1."),
    ] = None,
    detach: Annotated[
        bool, typer.Option("--detach", help="With --server: queue the job, and do not wait.")
    ] = False,
    out: Out = REPORTS,
    as_json: Json = False,
) -> None:
    """Train a model here, or with --server as a job. Either goes on after an interruption."""
    options = dict(map(_assignment, assignments or ()))
    options |= {} if epochs is None else {"epochs": epochs}
    plan = _Plan(recipe, dataset, tuple(target or ()), options)
    if not server(context):
        if detach:
            raise SettingsError("--detach is for a job on a stack, and needs --server")
        return announce(_train_here(context, plan), out, as_json)
    client = training_client(context)
    job = client.submit(
        recipe, dataset, target=plan.target, options=options, progress=terminal.with_progress
    )
    if detach:
        return print(json.dumps(jobs.as_dict(job)) if as_json else job.id)
    terminal.note(f"Queued job {job.id}")
    return announce(jobs.follow(client, job.id), out, as_json)


class _Plan(NamedTuple):
    recipe: str
    dataset: Path | None
    target: tuple[str, ...]
    options: dict[str, object]


def _train_here(context: typer.Context, plan: _Plan) -> "Report":
    with needing("train"):
        from mien.training import run
        from mien.training.options import options_of

    epochs = options_of(plan.recipe, plan.options)["epochs"]
    with terminal.epoch_bar() as show:
        return run.train(
            engine(context),
            plan.recipe,
            plan.dataset,
            target=plan.target,
            options=plan.options,
            progress=terminal.with_progress,
            on_step=lambda step: show(step.epochs_done, epochs, step.score, "epochs"),
        ).report


def _assignment(text: str) -> tuple[str, object]:
    name, sign, value = text.partition("=")
    if not sign:
        raise SettingsError(f"--set takes NAME=VALUE, not {text!r}")
    return name, value
