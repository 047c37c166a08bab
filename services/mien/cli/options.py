"""The settings that every command takes, before or after its name."""

import functools
import inspect
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from mien.core.environment import secret, variable
from mien.core.errors import SettingsError
from mien.core.settings import DEFAULT_FALSE_MATCH_RATE, DetectorName, Device, Switch, TrackerName

if TYPE_CHECKING:
    from mien.gateway.client import Client
    from mien.pipeline import Mien
    from mien.pipeline.interface import Interface
    from mien.training.client import TrainingClient

R = TypeVar("R")
C = TypeVar("C", bound="Client")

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
    _setting("detector", DetectorName, "What finds the faces. Default: yunet."),
    _setting("tracker", TrackerName, "What follows them. Default: motion."),
    _setting("frontal_mapping", Switch, "Whether to correct for a turned head. Default: on."),
    _setting("min_face", int, "The smallest face sought. Default: grows with the picture.", "PX"),
    _setting(
        "false_match_rate",
        float,
        f"The share of strangers that may get a name. Default: {DEFAULT_FALSE_MATCH_RATE}.",
        "RATE",
    ),
    _setting("server", str, "Work through a running stack. Also MIEN_SERVER.", "HOST:PORT"),
)
_SERVERS_OWN = "device", "detector", "tracker", "frontal_mapping", "min_face", "false_match_rate"


def with_settings(command: Callable[..., R]) -> Callable[..., R]:
    """Add the settings to a command whose first parameter is its context. Its own names win."""
    signature = inspect.signature(command)
    added = [setting for setting in _SETTINGS if setting.name not in signature.parameters]

    @functools.wraps(command)
    def run(context: typer.Context, **arguments: Any) -> R:
        chosen = context.ensure_object(dict)
        for setting in added:
            if (value := arguments.pop(setting.name)) is not None:
                chosen[setting.name] = value
        return command(context, **arguments)

    parameters = [*signature.parameters.values(), *added]
    run.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    return run


def interface(context: typer.Context) -> "Interface":
    """The stack, if one is named, and otherwise the embedded engine."""
    return client(context) if server(context) else engine(context)


def engine(context: typer.Context, scratch: str | None = None) -> "Mien":
    """Mien with the settings given, closed when the command ends. `scratch` holds its gallery."""
    from mien.pipeline import Mien

    spare_the_cores()
    gallery: dict[str, Any] = {"data": scratch} if scratch else {"database": database(context)}
    return context.with_resource(Mien(**local_settings(context) | gallery))


def client(context: typer.Context) -> "Client":
    with needing("stack"):
        from mien.gateway.client import Client

    return _connected(context, Client)


def training_client(context: typer.Context) -> "TrainingClient":
    with needing("stack"):
        from mien.training.client import TrainingClient

    return _connected(context, TrainingClient)


def _connected(context: typer.Context, kind: type[C]) -> C:
    for name in _SERVERS_OWN:
        if name in context.obj:
            option = "--" + name.replace("_", "-")
            raise SettingsError(f"a stack keeps its own {option}; give it to `mien up` instead")
    if "data" in context.obj and "server" not in context.obj and server(context):
        raise SettingsError("--data names one gallery and MIEN_SERVER another; leave one out")
    spare_the_cores()
    context.call_on_close((connection := kind(server(context))).close)
    return connection


def local_settings(context: typer.Context) -> dict[str, Any]:
    if "server" in context.obj:
        raise SettingsError(f"`{context.command_path}` runs on this machine, and takes no --server")
    return dict(context.obj)


def database(context: typer.Context) -> str | None:
    """PostgreSQL's URL, unless the command names a folder for the gallery."""
    return None if "data" in context.obj else secret("MIEN_DATABASE")


def spare_the_cores() -> None:
    """Mien's own threads fill the cores, and OpenCV's would only spin."""
    import cv2

    cv2.setNumThreads(1)


@contextmanager
def needing(extra: str) -> Iterator[None]:
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # its errors reach the user in Mien's words
    try:
        yield
    except ModuleNotFoundError as error:
        raise SettingsError(
            f"this needs the {extra} extra ({error.name} is missing): pip install '.[{extra}]' in "
            "Mien's folder"
        ) from None


def server(context: typer.Context) -> str | None:
    return context.obj.get("server") or variable("MIEN_SERVER", str)
