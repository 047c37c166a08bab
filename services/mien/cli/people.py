"""`mien people`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from mien.cli import terminal
from mien.cli.options import Json, interface, with_settings
from mien.core.errors import MienError

app = typer.Typer(help="See and manage who is enrolled.", no_args_is_help=True)


@app.command("list")
@with_settings
def list_people(context: typer.Context, as_json: Json = False) -> None:
    """List everyone."""
    people = interface(context).people()
    if as_json:
        print(json.dumps([{"name": person.name, "photos": person.photos} for person in people]))
    elif people:
        # Plain lines, since laying out a table of a million would take minutes.
        print("\n".join(["photos  name", *(f"{each.photos:6}  {each.name}" for each in people)]))
    else:
        terminal.note("Nobody is enrolled.")


@app.command()
@with_settings
def show(context: typer.Context, name: str, as_json: Json = False) -> None:
    """Show a person's photos."""
    record = interface(context).person(name)
    photos = [
        {
            "origin": portrait.origin,
            "quality": round(portrait.quality, 2),
            "enrolled_at": portrait.enrolled_at.isoformat(timespec="seconds"),
        }
        for portrait in record.portraits
    ]
    if as_json:
        print(json.dumps({"name": record.name, "photos": photos}))
    else:
        terminal.say(record.name)
        terminal.table(["photo", "quality", "enrolled"], [list(each.values()) for each in photos])


@app.command()
@with_settings
def rename(context: typer.Context, name: str, new_name: str, as_json: Json = False) -> None:
    """Change a person's name."""
    interface(context).rename(name, new_name)
    _confirm(f"Renamed {name} to {new_name}", as_json, renamed=name, to=new_name)


@app.command()
@with_settings
def forget(context: typer.Context, names: list[str], as_json: Json = False) -> None:
    """Remove people, and every trace of them in the gallery's files."""
    mien = interface(context)
    advice = "{0} learned from them. To delete it: mien models remove {0}"
    try:
        warnings = list(map(advice.format, mien.models_fitted_to(*names)))
    except MienError as error:  # which must not keep anyone from being forgotten
        warnings = [f"could not tell whether any model learned from them: {error}"]
    mien.forget(*names)
    _confirm(f"Forgot {', '.join(names)}", as_json, forgotten=names)
    for warning in warnings:
        terminal.warn(warning)


@app.command()
@with_settings
def export(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="It will hold everyone's name and face.")],
    as_json: Json = False,
) -> None:
    """Write the whole gallery to one file."""
    count = interface(context).export_people(file)
    people = terminal.counted(count, "person", "people")
    _confirm(f"Exported {people} to {file}", as_json, people=count)


@app.command("import")
@with_settings
def import_people(context: typer.Context, file: Path, as_json: Json = False) -> None:
    """Merge an exported gallery into this one, all or nothing."""
    count = interface(context).import_people(file)
    _confirm(f"Imported {terminal.counted(count, 'new photo')}", as_json, photos=count)


def _confirm(message: str, as_json: bool, **facts: object) -> None:
    terminal.say(json.dumps(facts) if as_json else message)
