"""`mien train`."""

from pathlib import Path
from typing import Annotated

import typer

from mien.cli import terminal
from mien.cli.evaluate import REPORTS, Out, publish
from mien.cli.options import Json, engine, needing
from mien.core.errors import SettingsError


def train(
    context: typer.Context,
    recipe: Annotated[str, typer.Argument(help="head, m-densenet, sge or adapt.")],
    dataset: Annotated[
        Path, typer.Argument(exists=True, help="Labelled faces: fer2013.csv, or a set's folder.")
    ],
    target: Annotated[
        list[str] | None,
        typer.Option(metavar="FOOTAGE", help="Unlabelled video or photos, for sge and adapt."),
    ] = None,
    epochs: Annotated[int | None, typer.Option(metavar="N", help="Default: the recipe's.")] = None,
    assignments: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="Another option, such as seed=1."),
    ] = None,
    out: Out = REPORTS,
    as_json: Json = False,
) -> None:
    """Train an expression model. After an interruption, the same command goes on."""
    with needing("train"):
        from mien.training import run
        from mien.training.loop import Step
        from mien.training.options import options_of

    given = dict(map(_assignment, assignments or ())) | (
        {} if epochs is None else {"epochs": epochs}
    )
    options = options_of(recipe, given)
    mien = engine(context)
    with terminal.progress_bar() as bar:
        task = bar.add_task("", total=options["epochs"], visible=False)

        def show(step: Step) -> None:
            so_far = f", {step.history[-1].score:.1%} right" if step.history else ""
            bar.update(
                task, completed=step.epochs_done, description=f"epochs{so_far}", visible=True
            )

        outcome = run.train(
            mien,
            recipe,
            dataset,
            target=target or (),
            options=options,
            progress=lambda items, total: bar.track(items, total, description="faces"),
            on_step=show,
        )
    terminal.note(f"Registered {outcome.name}. To use it: mien models activate {outcome.name}")
    publish(outcome.report, out, as_json)


def _assignment(text: str) -> tuple[str, object]:
    name, sign, value = text.partition("=")
    if not sign:
        raise SettingsError(f"--set takes NAME=VALUE, not {text!r}")
    return name, value
