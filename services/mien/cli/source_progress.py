"""The progress bars of `mien analyze`."""

from collections.abc import Sequence
from pathlib import Path

from rich.progress import Progress

from mien.cli import terminal
from mien.media.sources import Source, Still
from mien.pipeline import Camera, Result


class SourceProgress:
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
