"""Where unfinished training runs keep their checkpoints."""

import shutil
from contextlib import suppress
from pathlib import Path

GALLERY_RUN, LOCK = "gallery-", "lock"


def runs_in(data: Path) -> Path:
    return data / "runs"


def discard_gallery_runs(data: Path) -> None:
    """Those that were interrupted. One that is under way discards itself at its end."""
    for folder in runs_in(data).glob(f"{GALLERY_RUN}*"):
        import filelock  # slow to import, and seldom needed

        with suppress(filelock.Timeout), filelock.FileLock(folder / LOCK, blocking=False):
            shutil.rmtree(folder)
