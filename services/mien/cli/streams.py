"""`mien streams`."""

import json
from contextlib import suppress
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from mien.cli import terminal
from mien.cli.options import Json, client, with_settings

if TYPE_CHECKING:
    from mien.gateway.client import Event

app = typer.Typer(help="Manage and watch a running stack's cameras.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(help="The camera's name.")]


@app.command()
@with_settings
def add(
    context: typer.Context,
    name: Name,
    address: Annotated[str, typer.Argument(help="Its rtsp:// or http:// address.")],
    expression: Annotated[
        bool, typer.Option("--expression", help="Also read expressions, and store their changes.")
    ] = False,
) -> None:
    """Have the stack watch a camera, from now on and across restarts."""
    camera = client(context).add_camera(name, address, expression=expression)
    terminal.say(f"Added {camera.name} ({camera.address}); see `mien streams list` for its state")


@app.command("list")
@with_settings
def list_cameras(context: typer.Context, as_json: Json = False) -> None:
    """List the cameras and their states."""
    cameras = client(context).cameras()
    if as_json:
        print(json.dumps(list(map(asdict, cameras))))
    elif cameras:
        rows = [
            (each.name, each.state, f"{each.received:,}", f"{each.dropped:,}", each.address)
            for each in cameras
        ]
        terminal.table(["camera", "state", "frames", "dropped", "address"], rows)
        for camera in (each for each in cameras if each.error):
            terminal.warn(f"{camera.name}: {camera.error}")
    else:
        terminal.note("There are no cameras.")


@app.command()
@with_settings
def remove(context: typer.Context, name: Name) -> None:
    """Stop watching a camera."""
    client(context).remove_camera(name)
    terminal.say(f"Removed {name}")


@app.command()
@with_settings
def watch(
    context: typer.Context,
    names: Annotated[list[str] | None, typer.Argument(help="Cameras. Default: all.")] = None,
    after: Annotated[
        int | None,
        typer.Option(metavar="CURSOR", help="Go on from an earlier event; 0 for the oldest."),
    ] = None,
    frames: Annotated[
        bool, typer.Option("--frames", help="Print one camera's JSON Lines, and not its events.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Print events as they happen, until Ctrl-C."""
    names = names or []
    if frames and (len(names) != 1 or after is not None):
        raise typer.BadParameter("--frames takes one camera, and no cursor")
    if frames:
        lines = (result.to_json() for result in client(context).watch(names[0]))
    else:
        events = client(context).events(*names, after=after)
        lines = (_json(event) if as_json else _words(event) for event in events)
    with suppress(KeyboardInterrupt):
        for line in lines:
            print(line, flush=True)


def _json(event: "Event") -> str:
    return json.dumps(asdict(event) | {"at": event.at.isoformat(timespec="milliseconds")})


def _words(event: "Event") -> str:
    when = f"{event.at.astimezone():%Y-%m-%d %H:%M:%S}"
    details = ", ".join(filter(None, [event.person, event.expression]))
    what = event.kind.replace("_", " ") + (details and f": {details}")
    return terminal.printable(f"{event.cursor}  {when}  {event.camera}  #{event.track}  {what}")
