"""`mien people`."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mien.cli import terminal
from mien.cli.options import Json, interface, with_settings

if TYPE_CHECKING:
    from mien.pipeline import Person

app = typer.Typer(help="See and manage who is enrolled.", no_args_is_help=True)


@app.command("list")
@with_settings
def list_people(context: typer.Context, as_json: Json = False) -> None:
    """List everyone."""
    _print(interface(context).people(), as_json, "Nobody is enrolled.")


@app.command()
@with_settings
def find(
    context: typer.Context,
    text: Annotated[str, typer.Argument(help="A name must hold each of its words.")] = "",
    after: Annotated[str, typer.Option(metavar="NAME", help="The last of the page before.")] = "",
    limit: Annotated[int, typer.Option(metavar="N", help="The most to list.")] = 50,
    as_json: Json = False,
) -> None:
    """Search the names, a page at a time."""
    page = interface(context).find_people(text, after=after, limit=limit)
    _print(page.people, as_json, "Nobody was found.")
    if page.more:
        terminal.note(f"{page.total:,} in all. For the next page, give the last name to --after.")


@app.command()
@with_settings
def show(context: typer.Context, name: str, as_json: Json = False) -> None:
    """Show a person's photos."""
    record = interface(context).person(name)
    photos = [
        {
            "id": portrait.id,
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
        rows = [list(each.values()) for each in photos]
        terminal.table(["id", "photo", "quality", "enrolled"], rows)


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
    warnings = mien.warnings_on_erasing(*names)
    mien.forget(*names)
    _confirm(f"Forgot {', '.join(names)}", as_json, forgotten=names)
    for warning in warnings:
        terminal.warn(warning)


@app.command()
@with_settings
def remove_photo(
    context: typer.Context,
    name: str,
    photo: Annotated[str, typer.Argument(metavar="ID", help="From `mien people show`.")],
    as_json: Json = False,
) -> None:
    """Remove one of a person's photos, and every trace of it in the gallery's files."""
    mien = interface(context)
    warnings = mien.warnings_on_erasing(name)
    mien.remove_photo(name, photo)
    _confirm(f"Removed photo {photo} of {name}", as_json, name=name, removed=photo)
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


def _print(people: Sequence["Person"], as_json: bool, if_none: str) -> None:
    if as_json:
        print(json.dumps([{"name": person.name, "photos": person.photos} for person in people]))
    elif people:
        # Plain lines, since laying out a table of a million would take minutes.
        print("\n".join(["photos  name", *(f"{each.photos:6}  {each.name}" for each in people)]))
    else:
        terminal.note(if_none)


def _confirm(message: str, as_json: bool, **facts: object) -> None:
    terminal.say(json.dumps(facts) if as_json else message)
