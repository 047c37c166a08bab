"""`mien models`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from mien.cli import terminal
from mien.cli.options import Json, engine, interface, local_settings, needing, server, with_settings
from mien.cli.reports import REPORTS, Out, announce
from mien.core.errors import SettingsError
from mien.core.settings import Settings

app = typer.Typer(help="See, fetch and choose the models.", no_args_is_help=True)


@app.command("list")
@with_settings
def list_models(context: typer.Context, as_json: Json = False) -> None:
    """List the models: whether each is on this machine, and which are active."""
    from mien.models.cache import is_available
    from mien.models.registry import REGISTRY

    published = [
        {
            "id": spec.id,
            "licence": spec.licence,
            "available": is_available(spec, Settings(**local_settings(context))),
            "url": spec.url,
        }
        for spec in (() if server(context) else REGISTRY)
    ]
    trained = [
        {"id": name, "available": True, "active": active, **asdict(card)}
        for name, card, active in interface(context).shelf.listing()
    ]
    if as_json:
        print(json.dumps(published + trained))
        return
    for model in published:
        state = "on this machine" if model["available"] else "not fetched"
        terminal.say(f"{model['id']} ({model['licence']}), {state}\n  {model['url']}")
    for model in trained:
        terminal.say(f"{model['id']}, active" if model["active"] else model["id"])
        scored = "of true pairs accepted" if model["dimensions"] else "of its test split"
        facts = f" on {model['data']}: {model['score']:.1%} {scored}" if model["data"] else ""
        is_useless = model["dimensions"] and not model["calibration"]
        terminal.say(f"  {model['recipe']}{facts}" + "; too weak to activate" * bool(is_useless))


@app.command()
@with_settings
def fetch(context: typer.Context) -> None:
    """Fetch and prepare the models now, so that later commands need no network."""
    from mien.models.cache import prepare_all

    for name, path in prepare_all(Settings(**local_settings(context))).items():
        terminal.say(f"{name}: {path}")


@app.command()
@with_settings
def add(
    context: typer.Context,
    path: Annotated[Path, typer.Argument(exists=True, help="An ONNX file, or MTCNN's folder.")],
    people: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", exists=True, file_okay=False, help="To calibrate an embedder on."
        ),
    ] = None,
    out: Out = REPORTS,
    as_json: Json = False,
) -> None:
    """Take in an ArcFace-style embedder, a model from `mien jobs download`, or MTCNN's files."""
    if server(context) and "data" not in context.obj:
        raise SettingsError("a model is added on the stack's own host, with its --data or database")
    if path.is_dir():
        return _add_mtcnn(context, path)
    if people is None:
        return _add_trained(context, path)

    from mien.evaluation.admission import add_embedder

    return announce(
        add_embedder(engine(context), path, people, terminal.with_progress), out, as_json
    )


def _add_mtcnn(context: typer.Context, folder: Path) -> None:
    with needing("train"):
        from mien.training.mtcnn_conversion import convert_mtcnn

    for path in convert_mtcnn(folder, Settings(**local_settings(context))):
        terminal.say(path)
    terminal.note("To use it: --detector mtcnn")


def _add_trained(context: typer.Context, file: Path) -> None:
    from mien.evaluation.admission import try_out
    from mien.expression.classifier import Classifier
    from mien.models.files import read_file

    mien, model = engine(context), read_file(file)
    if model.card.dimensions:
        try_out(model, mien.runtime)
    else:
        Classifier(model, mien.runtime).try_out()
    terminal.registered(mien.shelf.add(model.card, model.onnx))


@app.command()
@with_settings
def activate(context: typer.Context, name: str) -> None:
    """Use this model from now on, also in services that are running."""
    interface(context).activate(name)
    terminal.say(f"{name} is active")


@app.command()
@with_settings
def rollback(context: typer.Context) -> None:
    """Undo the last activation."""
    terminal.say(f"{interface(context).shelf.roll_back()} is active")


@app.command()
@with_settings
def remove(context: typer.Context, name: str) -> None:
    """Delete for good a model of your own that is not active."""
    interface(context).shelf.remove(name)
    terminal.say(f"Removed {name}")
