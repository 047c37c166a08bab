"""`mien console`."""

from contextlib import closing, suppress
from typing import TYPE_CHECKING, Annotated

import typer

from mien.cli import terminal
from mien.cli.options import engine, needing, server, training_client
from mien.cli.stack import Host
from mien.serving.settings import CONSOLE_PORT, LOOPBACK, ServerSettings

if TYPE_CHECKING:
    from mien.console.backend import Backend


def console(
    context: typer.Context,
    host: Host = LOOPBACK,
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="0 for any that is free.")
    ] = CONSOLE_PORT,
) -> None:
    """Serve the web console, until Ctrl-C."""
    with needing("console"):
        from mien.console.server import Server

    listening = ServerSettings(host=host, port=port)
    with suppress(KeyboardInterrupt), closing(Server(listening)) as web:
        backend = _backend(context)
        terminal.say(f"The console is at {listening.web_address(web.port)}")
        web.run(backend)


def _backend(context: typer.Context) -> "Backend":
    from mien.console.backend import Backend

    if server(context):
        client = training_client(context)
        return Backend(client, cameras=client, trainer=client)

    from mien.console.local_cameras import LocalCameras

    mien = engine(context)
    mien.recognitions.current()  # a missing model is then told of here, and at once
    return Backend(mien, context.with_resource(closing(LocalCameras(mien))), trainer=None)
