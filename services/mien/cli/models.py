"""`mien models`."""

import json
from dataclasses import asdict
from typing import TYPE_CHECKING

import typer

from mien.cli import terminal
from mien.cli.options import Json, engine, local_settings, with_settings
from mien.core.settings import Settings

if TYPE_CHECKING:
    from mien.expression.shelf import ModelShelf

app = typer.Typer(help="See, fetch and choose the models.", no_args_is_help=True)


@app.command("list")
@with_settings
def list_models(context: typer.Context, as_json: Json = False) -> None:
    """List the models: whether each is on this machine, and which expression model is active."""
    from mien.models.cache import is_available
    from mien.models.registry import REGISTRY

    settings, shelf = Settings(**local_settings(context)), _shelf(context)
    published = [
        {
            "id": spec.id,
            "licence": spec.licence,
            "available": is_available(spec, settings),
            "url": spec.url,
        }
        for spec in REGISTRY
    ]
    active = shelf.active_name()
    trained = [
        {"id": name, "available": True, "active": name == active, **asdict(card)}
        for name, card in shelf.cards().items()
    ]
    if as_json:
        print(json.dumps(published + trained))
        return
    for model in published:
        state = "on this machine" if model["available"] else "not fetched"
        terminal.say(f"{model['id']} ({model['licence']}), {state}\n  {model['url']}")
    for model in trained:
        terminal.say(f"{model['id']}, active" if model["active"] else model["id"])
        terminal.say(
            f"  {model['recipe']} on {model['data']}: {model['score']:.1%} of its test split"
        )


@app.command()
@with_settings
def fetch(context: typer.Context) -> None:
    """Fetch and prepare the models now, so that later commands need no network."""
    from mien.models.cache import prepared_model
    from mien.models.registry import REGISTRY

    for spec in REGISTRY:
        terminal.say(f"{spec.id}: {prepared_model(spec, Settings(**local_settings(context)))}")


@app.command()
@with_settings
def activate(context: typer.Context, name: str) -> None:
    """Use this expression model from now on, also in runs that are under way."""
    _shelf(context).activate(name)
    terminal.say(f"{name} is active")


@app.command()
@with_settings
def rollback(context: typer.Context) -> None:
    """Undo the last activation."""
    terminal.say(f"{_shelf(context).roll_back()} is active")


def _shelf(context: typer.Context) -> "ModelShelf":
    return engine(context).shelf
