"""`mien analyze`."""

from pathlib import Path
from typing import Annotated

import typer

from mien.cli.options import interface


def analyze(
    context: typer.Context,
    sources: Annotated[
        list[str],
        typer.Argument(
            help="Videos, photos, folders, rtsp:// or http:// addresses, or cameras' numbers."
        ),
    ],
    people: Annotated[
        list[str] | None,
        typer.Option("--person", metavar="NAME", help="List only this person, and every time."),
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print who appeared, and when, as JSON.")
    ] = False,
    jsonl: Annotated[
        Path | None, typer.Option(metavar="FILE|-", help="Write a line of JSON for each frame.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE|DIR", help="Write copies with boxes and names.")
    ] = None,
    expression: Annotated[
        bool, typer.Option("--expression", help="Also tell how each face looks.")
    ] = False,
    timeline: Annotated[
        Path | None,
        typer.Option(metavar="FILE.png", help="Plot each person's expression over time."),
    ] = None,
) -> None:
    """Tell who appears, and when. Cameras run until Ctrl-C."""
    from mien.cli.analysis_run import AnalysisRun, Outputs
    from mien.cli.json_lines import STANDARD_OUTPUT

    if timeline and not (expression and timeline.suffix.lower() == ".png"):
        raise typer.BadParameter("--timeline names a .png file, and needs --expression")
    if as_json and jsonl == STANDARD_OUTPUT:
        raise typer.BadParameter("--json and --jsonl - would share the output; name a file")
    outputs = Outputs(jsonl, out, timeline, expression, people or (), as_json)
    raise typer.Exit(AnalysisRun(interface(context), outputs).run(sources))
