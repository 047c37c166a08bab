"""Where annotated copies go. None may take the place of a source."""

import itertools
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from mien.core.errors import SettingsError
from mien.media.sources import COPY_MARK, MEDIA_SUFFIXES, Source, Still, path_of
from mien.media.writing import WRITABLE_PHOTOS, WRITABLE_VIDEOS


def plan_targets(sources: Sequence[Source], out: Path) -> dict[Source, Path]:
    """`out` is the copy itself if it is named like one, and otherwise a folder of copies."""
    if out.suffix.lower() in MEDIA_SUFFIXES and not out.is_dir():
        if len(sources) > 1:
            raise SettingsError(f"{out} is one file; for several sources, write to a folder")
        writable = _writable_suffixes(sources[0])
        if out.suffix.lower() not in writable:
            raise SettingsError(f"{out}: for this source, name a file in {', '.join(writable)}")
        targets = {sources[0]: out}
    elif (out.exists() and not out.is_dir()) or str(out) == "-":
        raise SettingsError(f"{out}: not a folder, and not named like a photo or a video")
    else:
        targets = _in_folder(sources, out)
    refuse_overwriting(sources, targets.values())
    return targets


def refuse_overwriting(sources: Iterable[Source], outputs: Iterable[Path]) -> None:
    existing = {identity: path for path in outputs if (identity := _identity(path))}
    for source in sources if existing else ():
        if (path := path_of(source)) and (identity := _identity(path)) in existing:
            raise SettingsError(f"{existing[identity]} is also a source; write somewhere else")


def _in_folder(sources: Sequence[Source], folder: Path) -> dict[Source, Path]:
    """`NAME.named.EXT`, in subfolders like those of the sources."""
    paths = {each: Path(os.path.normpath(p.absolute())) for each in sources if (p := path_of(each))}
    root = os.path.commonpath([path.parent for path in paths.values()]) if paths else ""
    targets: dict[Source, Path] = {}
    taken: set[str] = set()
    for number, source in enumerate(sources, 1):
        name = paths[source].relative_to(root) if source in paths else Path(f"source-{number}")
        writable = _writable_suffixes(source)
        suffix = name.suffix if name.suffix.lower() in writable else writable[0]
        marks = itertools.chain([""], (f"-{count}" for count in itertools.count(2)))
        choices = (
            folder / name.with_name(f"{name.stem}{mark}{COPY_MARK}{suffix}") for mark in marks
        )
        targets[source] = next(path for path in choices if str(path).casefold() not in taken)
        taken.add(str(targets[source]).casefold())
    return targets


def _writable_suffixes(source: Source) -> tuple[str, ...]:
    return WRITABLE_PHOTOS if isinstance(source, Still) else WRITABLE_VIDEOS


def _identity(path: Path) -> tuple[int, int] | None:
    """The same for every name of one file: links, and letter case where that is ignored."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
