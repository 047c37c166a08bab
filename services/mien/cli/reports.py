"""The report that ends an evaluation or a training run."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mien.cli import terminal

if TYPE_CHECKING:
    from mien.evaluation.report import Report

Out = Annotated[Path, typer.Option(metavar="DIR", help="Where the figures and plots go.")]
REPORTS = Path("reports")


def publish(report: "Report", out: Path, as_json: bool) -> None:
    if as_json:
        print(report.to_json())
    else:
        rows = [(name.replace("_", " "), round(value, 4)) for name, value in report.figures.items()]
        terminal.table([report.name, ""], rows)
    terminal.note("Wrote " + ", ".join(map(str, report.save(out))))


def announce(report: "Report", out: Path, as_json: bool) -> None:
    if report.figures.get("activated"):
        terminal.note(f"Activated {report.name}, which did better on the held-out people")
    elif report.figures.get("calibrated") == 0:
        terminal.warn(f"{report.name} cannot tell people apart well enough to be activated")
    elif report.figures.get("beats_active_model") == 0:
        terminal.note(f"Registered {report.name}. It did not clearly beat the active embedder.")
    else:
        terminal.registered(report.name)
    publish(report, out, as_json)
