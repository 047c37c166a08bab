"""One run of `mien analyze`: its results go to their outputs, and its failures are counted."""

import time
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

from mien.cli import appearances, terminal
from mien.cli.json_lines import STANDARD_OUTPUT, JsonLines
from mien.cli.source_progress import SourceProgress
from mien.media.sources import Source, Still, find_all
from mien.pipeline import Appearance, Camera, MienError, Result, Summary
from mien.pipeline.interface import Interface
from mien.pipeline.targets import refuse_overwriting

INTERRUPTED = 130


@dataclass(frozen=True)
class Outputs:
    jsonl: Path | None
    copies: Path | None = None
    timeline: Path | None = None
    expression: bool = False
    people: Sequence[str] = ()
    """Those to whom the closing summary and the timeline are limited, if any."""
    as_json: bool = False
    summary: bool = True
    """Without one, a run of months keeps nothing of who was seen."""


class AnalysisRun:
    def __init__(self, mien: Interface, outputs: Outputs) -> None:
        self._mien = mien
        self._outputs = outputs
        self._jsonl = outputs.jsonl
        self._summary = Summary()
        self._results = self._failures = 0
        self._last: Result | None = None
        self._sources: list[Source] = []

    def run(self, given: Sequence[str]) -> int:
        """Gives the exit status."""
        # Before the work, so that a misspelt name does not pass for someone who is absent.
        sought = list(dict.fromkeys(self._mien.person(name).name for name in self._outputs.people))
        self._sources = find_all(given, self._fail)
        if self._outputs.timeline:
            refuse_overwriting(self._sources, [self._outputs.timeline])
        cameras = [source for source in self._sources if isinstance(source, Camera)]
        started, status = time.monotonic(), 0
        try:
            self._analyze()
        except KeyboardInterrupt:
            status = 0 if cameras else INTERRUPTED  # it is how a camera's run is meant to end
        if self._last:
            seconds = time.monotonic() - started
            self._sum_up(sought)
            only_photos = all(isinstance(source, Still) for source in self._sources)
            done = terminal.counted(self._results, "photo" if only_photos else "frame")
            terminal.note(f"{done} in {seconds:.1f} s")
            if status == INTERRUPTED:  # or someone who comes later would pass for absent
                place = f", {appearances.clock(self._last.time)}" * bool(self._last.frame)
                terminal.warn(f"stopped at {self._last.source}{place}; the rest was not read")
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
            progress = SourceProgress(bar, self._sources)
            for result in results:
                if not self._results and not self._mien.knows_anyone():
                    terminal.warn("nobody is enrolled, so nobody is named; see `mien enroll`")
                if self._outputs.summary:
                    self._summary.add(result)
                self._results, self._last = self._results + 1, result
                progress.advance(result)
                if lines:
                    lines.write(result)

    def _fail(self, error: MienError) -> None:
        terminal.complain(error)
        self._failures += 1

    def _sum_up(self, sought: Sequence[str]) -> None:
        seen = [each for each in self._summary.appearances if not sought or each.person in sought]
        if self._outputs.summary:
            self._print(seen, sought)
        if self._outputs.timeline:
            from mien.pipeline.timeline import save_timeline  # matplotlib is slow to import

            save_timeline(seen, self._outputs.timeline)

    def _print(self, seen: Sequence[Appearance], sought: Sequence[str]) -> None:
        console = terminal.err if self._jsonl == STANDARD_OUTPUT else terminal.out
        if self._outputs.as_json:
            print(appearances.as_json(seen))
        elif sought:
            appearances.print_in_full(seen, sought, self._sources, console)
        else:
            appearances.print_table(seen, self._sources, console, looks=self._outputs.expression)
