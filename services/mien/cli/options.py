"""The settings that every command takes, before or after its name."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from mien.core.settings import DEFAULT_FALSE_MATCH_RATE, Device

if TYPE_CHECKING:
    from mien.pipeline import Mien

R = TypeVar("R")

Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def _setting(name: str, kind: Any, text: str, metavar: str | None = None) -> inspect.Parameter:
    option = typer.Option(help=text, metavar=metavar, rich_help_panel="Settings")
    return inspect.Parameter(
        name,
        inspect.Parameter.KEYWORD_ONLY,
        default=None,
        annotation=Annotated[kind | None, option],
    )


_SETTINGS = (
    _setting("data", Path, "Where the gallery is kept. Also MIEN_DATA.", "DIR"),
    _setting("models", Path, "Weight files to use before the hub's. Also MIEN_MODELS.", "DIR"),
    _setting("device", Device, "What runs the models. Default: cpu."),
    _setting("min_face", int, "The smallest face sought. Default: grows with the picture.", "PX"),
    _setting(
        "false_match_rate",
        float,
        f"The share of strangers that may get a name. Default: {DEFAULT_FALSE_MATCH_RATE}.",
        "RATE",
    ),
)


def with_settings(command: Callable[..., R]) -> Callable[..., R]:
    """Add the settings to a command whose first parameter is its context."""

    @functools.wraps(command)
    def run(context: typer.Context, **arguments: Any) -> R:
        chosen = context.ensure_object(dict)
        for setting in _SETTINGS:
            if (value := arguments.pop(setting.name)) is not None:
                chosen[setting.name] = value
        return command(context, **arguments)

    signature = inspect.signature(command)
    parameters = [*signature.parameters.values(), *_SETTINGS]
    run.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    return run


def engine(context: typer.Context, **overrides: Any) -> "Mien":
    """Mien with the settings given, closed when the command ends."""
    import cv2

    from mien.pipeline import Mien

    cv2.setNumThreads(1)  # Mien's own threads fill the cores, and OpenCV's would only spin
    return context.with_resource(Mien(**context.obj | overrides))
