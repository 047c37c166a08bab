"""Results go to standard output; progress and messages go to standard error."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from rich import box, progress
from rich.console import Console
from rich.table import Table
from rich.text import Text

T = TypeVar("T")

# Names and paths are text: never markup, emoji codes or things to colour.
out = Console(markup=False, emoji=False, highlight=False)
err = Console(markup=False, emoji=False, highlight=False, stderr=True)

_UNPRINTABLE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: object) -> str:
    """A file's name can hold escape sequences, or bytes that are not text."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], str(text))


def say(message: object) -> None:
    out.print(printable(message), soft_wrap=True)


def note(message: object, prefix: str = "", style: str = "") -> None:
    for line in printable(message).splitlines():
        err.print(Text.assemble((prefix * (not line.startswith(" ")), style), line), soft_wrap=True)


def warn(message: object) -> None:
    note(message, "warning: ", "yellow")


def complain(error: object) -> None:
    note(error, "error: ", "red")


def registered(model: str) -> None:
    note(f"Registered {model}. To use it: mien models activate {model}")


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def table(
    headings: Sequence[str], rows: Iterable[Sequence[object]], console: Console = out
) -> None:
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading in headings:
        grid.add_column(heading, overflow="fold")
    for row in rows:
        grid.add_row(*map(printable, row))
    console.print(grid)


def progress_bar(*, hidden: bool = False) -> progress.Progress:
    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        console=err,
        transient=True,
        redirect_stdout=out.is_terminal,
        refresh_per_second=5,
        disable=hidden or not err.is_terminal,
    )


def with_progress(items: Iterable[T], total: int) -> Iterator[T]:
    with progress_bar() as bar:
        yield from bar.track(items, total, description="")


@contextmanager
def epoch_bar() -> Iterator[Callable[[float, int, float | None, str], None]]:
    """Gives what shows the epochs done, of how many, the last score, and a word for the state."""
    bar = progress_bar()
    task = bar.add_task("")

    def show(done: float, total: int, score: float | None, state: str) -> None:
        so_far = "" if score is None else f", {score:.1%} right"
        bar.update(task, completed=done, total=total, description=state + so_far)
        bar.start()  # only now, since an earlier bar may have been showing

    try:
        yield show
    finally:
        bar.stop()


class MessageHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        (warn if record.levelno >= logging.WARNING else note)(record.getMessage())
