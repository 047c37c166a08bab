"""The `mien` command: its verbs, and how it ends."""

import atexit
import logging
import math
import signal
import sys
import time
from typing import Annotated

import typer

from mien.cli import (
    analyze,
    console,
    edge,
    enroll,
    evaluate,
    jobs,
    models,
    people,
    stack,
    streams,
    terminal,
    train,
    verify,
)
from mien.cli.options import with_settings
from mien.core.errors import MienError

GRACE_SECONDS = 3

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (
    enroll.enroll,
    analyze.analyze,
    verify.verify,
    train.train,
    console.console,
    stack.up,
    stack.serve,
):
    app.command()(with_settings(command))
app.add_typer(people.app, name="people")
app.add_typer(streams.app, name="streams")
app.add_typer(jobs.app, name="jobs")
app.add_typer(models.app, name="models")
app.add_typer(edge.app, name="edge")
app.add_typer(evaluate.app, name="eval")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        terminal.say(f"mien {version('mien')}")
        raise typer.Exit


@app.callback()
@with_settings
def settings(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Tell who is in a video, and when, from one to a few photos of each person."""


def _stop_gently() -> None:
    """Every request to stop acts as Ctrl-C, and a hasty second one lets the files be closed."""
    last_request = -math.inf

    def stop(*_: object) -> None:
        nonlocal last_request
        if time.monotonic() - last_request > GRACE_SECONDS:
            last_request = time.monotonic()
            raise KeyboardInterrupt

    for number in signal.Signals:
        asks_to_stop = number.name in ("SIGINT", "SIGTERM", "SIGHUP")
        if asks_to_stop and signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, stop)
            atexit.register(signal.signal, number, signal.SIG_IGN)


def main() -> None:
    log = logging.getLogger("mien")
    log.addHandler(terminal.MessageHandler())
    log.setLevel(logging.INFO)
    _stop_gently()
    try:
        app()
    except MienError as error:
        terminal.complain(error)
        sys.exit(1)
    except OSError as error:
        terminal.complain(f"{error.filename}: {error.strerror}" if error.filename else error)
        sys.exit(1)
