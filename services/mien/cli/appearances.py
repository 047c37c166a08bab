"""Who appeared and when, as `mien analyze` tells it at its end."""

import json
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from rich.console import Console

from mien.cli import terminal
from mien.media.sources import Source, Still
from mien.pipeline import Appearance

MOST_PHOTOS, MOST_SPANS = 8, 80


def print_table(
    everyone: Sequence[Appearance], sources: Sequence[Source], console: Console, *, looks: bool
) -> None:
    photos, rows, is_cut = _photos_among(sources), [], False
    for person, group in groupby(sorted(everyone, key=_strangers_last), lambda seen: seen.person):
        name, theirs = person or "(strangers)", list(group)
        if in_photos := [seen for seen in theirs if seen.source in photos]:
            files = [os.path.basename(seen.source) for seen in in_photos]  # noqa: PTH119
            count = terminal.counted(len(files), "photo")
            rows.append((name, count, _some(files, MOST_PHOTOS), _looks(in_photos)))
            is_cut |= len(files) > MOST_PHOTOS
        for seen in (each for each in theirs if each.source not in photos):
            when = f"{seen.source}: " * (len(sources) > 1) + _some(_spans(seen), MOST_SPANS)
            rows.append((name, terminal.counted(seen.frames, "frame"), when, _looks([seen])))
            is_cut |= len(seen.spans) > MOST_SPANS
    if rows:
        headings = ["who", "seen in", "when or where", *["looked"] * looks]
        terminal.table(headings, [row[: len(headings)] for row in rows], console)
    else:
        console.print("No face was clear enough to recognise.")
    if is_cut:
        terminal.note("With --person NAME or --json, nothing is left out of this list.")


def print_in_full(
    everyone: Sequence[Appearance],
    people: Sequence[str],
    sources: Sequence[Source],
    console: Console,
) -> None:
    """A line for each photo and for each stretch in view."""
    photos = _photos_among(sources)

    def lines(person: str) -> Iterator[str]:
        for seen in (each for each in everyone if each.person == person):
            looked = f" ({_looks([seen])})" * bool(seen.expression_frames)
            if seen.source in photos:
                yield f"{person} is in {seen.source}{looked}"
            else:
                times = terminal.counted(len(seen.spans), "time")
                total = clock(sum(end - start for start, end in seen.spans))
                yield f"{person} is in {seen.source} {times}, for {total} in all{looked}:"
                yield from (f"  {span}" for span in _spans(seen))

    for person in people:
        text = "\n".join(lines(person)) or f"{person} was not recognised."
        console.print(terminal.printable(text), soft_wrap=True)


def as_json(everyone: Iterable[Appearance]) -> str:
    return json.dumps(
        [
            {
                "person": seen.person,
                "source": seen.source,
                "frames": seen.frames,
                "best_similarity": seen.best_similarity,
                "spans": [[round(time, 3) for time in span] for span in seen.spans],
                "expression_frames": seen.expression_frames,
            }
            for seen in everyone
        ]
    )


def _photos_among(sources: Iterable[Source]) -> set[str]:
    return {source.label for source in sources if isinstance(source, Still)}


def _strangers_last(seen: Appearance) -> tuple[bool, str]:
    return seen.person is None, (seen.person or "").casefold()


def _spans(seen: Appearance) -> list[str]:
    return [f"{clock(start)}-{clock(end)}" for start, end in seen.spans]


def _looks(appearances: Iterable[Appearance]) -> str:
    frames = sum((seen.expression_frames for seen in appearances), Counter[str]())
    return ", ".join(
        f"{label} {count / frames.total():.0%}" for label, count in frames.most_common(3)
    )


def _some(listed: Sequence[str], most: int) -> str:
    return ", ".join(listed[:most]) + f" and {len(listed) - most:,} more" * (len(listed) > most)


def clock(seconds: float) -> str:
    minutes, tenths = divmod(round(seconds * 10), 600)
    hours, minutes = divmod(minutes, 60)
    return (f"{hours}:{minutes:02}" if hours else str(minutes)) + f":{tenths / 10:04.1f}"
