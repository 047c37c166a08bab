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
    jsonl: Annotated[
        Path | None, typer.Option(metavar="FILE|-", help="Write a line of JSON for each frame.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE|DIR", help="Write copies with boxes and names.")
    ] = None,
) -> None:
    """Tell who appears, and when. Cameras run until Ctrl-C."""
    from mien.cli.analysis_run import AnalysisRun

    raise typer.Exit(AnalysisRun(interface(context), jsonl, out).run(sources))
