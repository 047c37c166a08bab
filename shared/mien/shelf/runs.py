"""Where unfinished training runs keep their checkpoints."""

import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

GALLERY_RUN, LOCK = "gallery-", "lock"


def runs_in(data: Path) -> Path:
    return data / "runs"


def mark_gallery_run(folder: Path, database: str, last_erasure: int) -> None:
    """Record which gallery a run learns from, for when someone is forgotten from elsewhere."""
    (folder / f"{database}.{last_erasure}").touch()


def discard_gallery_runs(data: Path) -> None:
    _discard(runs_in(data).glob(f"{GALLERY_RUN}*"))


def discard_outdated_runs(data: Path, database: str, last_erasure: int) -> None:
    """Those, of jobs too, that read this database's gallery before its last erasure."""
    walk = os.walk(runs_in(data))  # unlike a glob, it passes over a folder that has just gone
    files = [Path(folder, name) for folder, _, names in walk for name in names]
    marks = (file for file in files if file.stem == database)
    _discard({mark.parent for mark in marks if int(mark.suffix[1:]) < last_erasure})


def _discard(folders: Iterable[Path]) -> None:
    """Those that were interrupted. One that is under way discards itself at its end."""
    for folder in folders:
        import filelock  # slow to import, and seldom needed

        with suppress(filelock.Timeout), filelock.FileLock(folder / LOCK, blocking=False):
            shutil.rmtree(folder)
