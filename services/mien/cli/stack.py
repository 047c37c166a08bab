"""`mien up` and `mien serve`."""

import logging
from contextlib import suppress
from typing import Annotated

import typer

from mien.cli import options, terminal
from mien.cli.options import local_settings, needing, spare_the_cores
from mien.core.environment import secret
from mien.core.errors import SettingsError
from mien.core.settings import Settings
from mien.serving.settings import DEFAULT_PORT, LOOPBACK, ServerSettings

Host = Annotated[
    str, typer.Option(help="The address to listen on. Any but loopback needs MIEN_TOKEN.")
]
Port = Annotated[
    int, typer.Option(metavar="N", min=0, max=65534, help="The gRPC port; 0 for any that is free.")
]
MetricsPort = Annotated[
    int | None,
    typer.Option(metavar="N", min=0, max=65535, help="Prometheus's port. Default: the next one."),
]
Redis = Annotated[str | None, typer.Option(metavar="URL", help="A running Redis. Also MIEN_REDIS.")]
Database = Annotated[
    str | None,
    typer.Option(metavar="URL", help="PostgreSQL, in place of SQLite. Also MIEN_DATABASE."),
]


def up(
    context: typer.Context,
    host: Host = LOOPBACK,
    port: Port = DEFAULT_PORT,
    metrics_port: MetricsPort = None,
    console_port: Annotated[
        int | None,
        typer.Option(metavar="N", min=0, max=65535, help="The console's port. Default: ten on."),
    ] = None,
    redis: Redis = None,
    database: Database = None,
    replicas: Annotated[
        list[str] | None,
        typer.Option(metavar="SERVICE=N", help="Run more than one, such as detection=4."),
    ] = None,
) -> None:
    """Run the whole stack as local processes, with its own Redis and a console, until Ctrl-C."""
    with needing("stack"):
        from mien.stack.local import local_stack

    settings, front = _settings(context, database), _listening(host, port, metrics_port, redis)
    counts = dict(map(_count, replicas or ()))
    with suppress(KeyboardInterrupt), local_stack(settings, front, counts, console_port) as stack:
        rows = [(each.service, each.address, f"{each.metrics}/metrics") for each in stack.replicas]
        terminal.table(["service", "address", "metrics"], rows)
        if stack.console:
            terminal.say(f"The console is at {stack.console}")
        terminal.say(f"Mien is up. Use it with --server {stack.replicas[0].address}")
        stack.keep_alive()


def serve(
    context: typer.Context,
    service: Annotated[
        str,
        typer.Argument(
            help="gateway, detection, tracking, embedding, expression, verification, training or "
            "worker."
        ),
    ],
    host: Host = LOOPBACK,
    port: Port = DEFAULT_PORT,
    metrics_port: MetricsPort = None,
    redis: Redis = None,
    database: Database = None,
) -> None:
    """Run one replica of one service, until Ctrl-C."""
    with needing("stack"):
        from mien.stack.serve import serve

    handler = logging.StreamHandler()
    pattern = "%(asctime)s %(service)s %(levelname)s %(message)s"
    handler.setFormatter(logging.Formatter(pattern, defaults={"service": service}))
    logging.getLogger("mien").handlers = [handler]
    spare_the_cores()
    with suppress(KeyboardInterrupt):
        serve(service, _settings(context, database), _listening(host, port, metrics_port, redis))


def _settings(context: typer.Context, url: str | None) -> Settings:
    return Settings(**local_settings(context), database=url or options.database(context))


def _listening(host: str, port: int, metrics_port: int | None, redis: str | None) -> ServerSettings:
    if metrics_port is None:
        metrics_port = port and port + 1
    return ServerSettings(
        host=host, port=port, metrics_port=metrics_port, redis=redis or secret("MIEN_REDIS")
    )


def _count(text: str) -> tuple[str, int]:
    service, _, number = text.partition("=")
    if not number.isdecimal():
        raise SettingsError(f"--replicas takes SERVICE=N, not {text!r}")
    return service, int(number)
