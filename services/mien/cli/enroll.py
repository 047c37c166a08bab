"""`mien enroll`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mien.cli import terminal
from mien.cli.options import interface
from mien.core.errors import MienError

if TYPE_CHECKING:
    from mien.pipeline import Enrolment


def enroll(
    context: typer.Context,
    name: Annotated[str | None, typer.Argument(help="The person's name.")] = None,
    photos: Annotated[list[Path] | None, typer.Argument(help="Photos of them.")] = None,
    folder: Annotated[
        Path | None,
        typer.Option("--from", metavar="DIR", help="Enrol DIR/NAME/*.jpg and DIR/NAME.jpg."),
    ] = None,
    face: Annotated[
        int | None, typer.Option(metavar="N", help="Take the Nth face from the left.")
    ] = None,
) -> None:
    """Learn a person from photos. If any of a person's photos is refused, none is added."""
    if folder is None and name is not None and photos:
        _report(interface(context).enroll(name, *photos, face=face))
    elif folder is not None and name is None and face is None:
        _enroll_folder(context, folder)
    else:
        raise typer.BadParameter("give either NAME PHOTO... [--face N], or --from DIR")


def _enroll_folder(context: typer.Context, folder: Path) -> None:
    from mien.media.sources import photos_by_person

    people = photos_by_person(folder)
    refused = 0
    for outcome in terminal.with_progress(interface(context).enroll_each(people), len(people)):
        if isinstance(outcome, MienError):
            terminal.complain(outcome)
            refused += 1
        else:
            _report(outcome)
    if refused:
        terminal.note(f"Enrolled {len(people) - refused:,} of {len(people):,} people.")
        raise typer.Exit(1)


def _report(enrolment: "Enrolment") -> None:
    if enrolment.added:
        terminal.say(f"Enrolled {enrolment.name} ({terminal.counted(enrolment.added, 'photo')})")
    else:
        terminal.say(f"{enrolment.name} is already enrolled with these photos")
    for warning in enrolment.warnings:
        terminal.warn(warning)
