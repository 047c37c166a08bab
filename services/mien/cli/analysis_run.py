"""One run of `mien analyze`: its progress, its JSON Lines and its closing table."""

import os
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from rich.progress import Progress

from mien.cli import terminal
from mien.cli.json_lines import STANDARD_OUTPUT, JsonLines
from mien.media.sources import Source, Still, find_all
from mien.pipeline import Appearance, Camera, MienError, Result, Summary
from mien.pipeline.interface import Interface
from mien.pipeline.targets import refuse_overwriting

INTERRUPTED = 130
MOST_LISTED = 8


@dataclass(frozen=True)
class Outputs:
    jsonl: Path | None
    copies: Path | None
    timeline: Path | None
    expression: bool


class AnalysisRun:
    def __init__(self, mien: Interface, outputs: Outputs) -> None:
        self._mien = mien
        self._outputs = outputs
        self._jsonl = outputs.jsonl
        self._summary = Summary()
        self._results = self._failures = 0
        self._sources: list[Source] = []

    def run(self, given: Sequence[str]) -> int:
        """Gives the exit status."""
        self._sources = find_all(given, self._fail)
        if self._outputs.timeline:
            refuse_overwriting(self._sources, [self._outputs.timeline])
        cameras = [source for source in self._sources if isinstance(source, Camera)]
        started, status = time.monotonic(), 0
        try:
            self._analyze()
        except KeyboardInterrupt:
            status = 0 if cameras else INTERRUPTED  # it is how a camera's run is meant to end
        if self._results:
            self._print_summary()
            seconds = time.monotonic() - started
            if self._outputs.timeline:
                from mien.pipeline.timeline import save_timeline  # matplotlib is slow to import

                save_timeline(self._summary.appearances, self._outputs.timeline)
            only_photos = all(isinstance(source, Still) for source in self._sources)
            done = terminal.counted(self._results, "photo" if only_photos else "frame")
            terminal.note(f"{done} in {seconds:.1f} s")
            for camera in cameras:
                terminal.note(f"{camera.label}: dropped {camera.dropped:,} of {camera.received:,}")
        return status or int(self._failures > 0)

    def _analyze(self) -> None:
        results = self._mien.analyze(
            *self._sources,
            out=self._outputs.copies,
            expression=self._outputs.expression,
            on_error=self._fail,
        )
        with ExitStack() as stack:
            lines = self._jsonl and stack.enter_context(closing(JsonLines(self._jsonl)))
            stack.enter_context(closing(results))
            lines_on_screen = self._jsonl == STANDARD_OUTPUT and terminal.out.is_terminal
            bar = stack.enter_context(terminal.progress_bar(hidden=lines_on_screen))
            progress = _SourceProgress(bar, self._sources)
            for result in results:
                if not self._results and not self._mien.knows_anyone():
                    terminal.warn("nobody is enrolled, so nobody is named; see `mien enroll`")
                self._results += 1
                self._summary.add(result)
                progress.advance(result)
                if lines:
                    lines.write(result)

    def _fail(self, error: MienError) -> None:
        terminal.complain(error)
        self._failures += 1

    def _print_summary(self) -> None:
        console = terminal.err if self._jsonl == STANDARD_OUTPUT else terminal.out
        photos = {source.label for source in self._sources if isinstance(source, Still)}
        everyone = sorted(self._summary.appearances, key=_strangers_last)
        rows = []
        for person, group in groupby(everyone, lambda seen: seen.person):
            name, appearances = person or "(strangers)", list(group)
            if in_photos := [seen for seen in appearances if seen.source in photos]:
                files = _some([os.path.basename(seen.source) for seen in in_photos])  # noqa: PTH119
                rows.append(
                    (name, terminal.counted(len(in_photos), "photo"), files, _looks(in_photos))
                )
            for seen in appearances:
                if seen.source not in photos:
                    where = f"{seen.source}: " * (len(self._sources) > 1)
                    rows.append((name, *_in_video(seen, where), _looks([seen])))
        if rows:
            headings = ["who", "seen in", "when or where", *["looked"] * self._outputs.expression]
            terminal.table(headings, [row[: len(headings)] for row in rows], console)
        else:
            console.print("No face was clear enough to recognise.")


class _SourceProgress:
    """One bar that counts the photos, and one for each video or camera that is running."""

    def __init__(self, bar: Progress, sources: Sequence[Source]) -> None:
        self._bar = bar
        self._videos = {each.label: each for each in sources if not isinstance(each, Still)}
        photos = sum(isinstance(source, Still) for source in sources)
        self._photos = bar.add_task("photos", total=photos, visible=photos > 1)
        self._file = bar.add_task("", visible=False)
        self._cameras = {
            label: bar.add_task(terminal.printable(label), total=None)
            for label, video in self._videos.items()
            if isinstance(video, Camera)
        }

    def advance(self, result: Result) -> None:
        if (video := self._videos.get(result.source)) is None:
            self._bar.advance(self._photos)
        elif isinstance(video, Camera):
            description = terminal.printable(f"{video.label} {', '.join(result.names)}")
            self._bar.update(self._cameras[video.label], advance=1, description=description)
        elif result.frame == 0:
            self._bar.remove_task(self._file)
            name = terminal.printable(Path(video.label).name)
            self._file = self._bar.add_task(name, total=video.frame_count, completed=1)
        else:
            self._bar.advance(self._file)


def _strangers_last(seen: Appearance) -> tuple[bool, str]:
    return seen.person is None, (seen.person or "").casefold()


def _in_video(seen: Appearance, where: str) -> tuple[str, str]:
    spans = [f"{_clock(start)}-{_clock(end)}" for start, end in seen.spans]
    return terminal.counted(seen.frames, "frame"), where + _some(spans, 10 * MOST_LISTED)


def _looks(appearances: Iterable[Appearance]) -> str:
    frames = sum((seen.expression_frames for seen in appearances), Counter[str]())
    return ", ".join(
        f"{label} {count / frames.total():.0%}" for label, count in frames.most_common(3)
    )


def _some(items: Iterable[str], most: int = MOST_LISTED) -> str:
    listed = list(items)
    return ", ".join(listed[:most]) + f" and {len(listed) - most:,} more" * (len(listed) > most)


def _clock(seconds: float) -> str:
    minutes, tenths = divmod(round(seconds * 10), 600)
    hours, minutes = divmod(minutes, 60)
    return (f"{hours}:{minutes:02}" if hours else str(minutes)) + f":{tenths / 10:04.1f}"
