"""`mien models`."""

import json

import typer

from mien.cli import terminal
from mien.cli.options import Json, local_settings, with_settings
from mien.core.settings import Settings

app = typer.Typer(help="See and fetch the models.", no_args_is_help=True)


@app.command("list")
@with_settings
def list_models(context: typer.Context, as_json: Json = False) -> None:
    """List the models, and whether each is on this machine."""
    from mien.models.cache import is_available
    from mien.models.registry import REGISTRY

    settings = Settings(**local_settings(context))
    models = [
        {
            "id": spec.id,
            "licence": spec.licence,
            "available": is_available(spec, settings),
            "url": spec.url,
        }
        for spec in REGISTRY
    ]
    if as_json:
        print(json.dumps(models))
        return
    for model in models:
        state = "on this machine" if model["available"] else "not fetched"
        terminal.say(f"{model['id']} ({model['licence']}), {state}\n  {model['url']}")


@app.command()
@with_settings
def fetch(context: typer.Context) -> None:
    """Fetch and prepare the models now, so that later commands need no network."""
    from mien.models.cache import prepared_model
    from mien.models.registry import REGISTRY

    for spec in REGISTRY:
        terminal.say(f"{spec.id}: {prepared_model(spec, Settings(**local_settings(context)))}")
