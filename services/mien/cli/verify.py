"""`mien verify`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from mien.cli import terminal
from mien.cli.options import Json, interface


def verify(
    context: typer.Context,
    photos: Annotated[list[Path], typer.Argument(help="Two photos, or one with --person.")],
    person: Annotated[
        str | None, typer.Option(metavar="NAME", help="An enrolled person to compare with.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Say whether two photos show the same person, or one shows an enrolled person."""
    if len(photos) != (2 if person is None else 1):
        raise typer.BadParameter("give either two photos, or --person NAME and one photo")
    mien = interface(context)
    verdict = mien.verify(*photos) if person is None else mien.verify_person(person, photos[0])
    similarity, threshold = round(verdict.similarity, 3), round(verdict.threshold, 3)
    if as_json:
        print(json.dumps({"same": verdict.same, "similarity": similarity, "threshold": threshold}))
    else:
        answer = "The same person" if verdict.same else "Not the same person"
        terminal.say(f"{answer} (similarity {similarity}, threshold {threshold})")
