"""The file behind `--jsonl`."""

import sys
from pathlib import Path
from typing import TextIO

from mien.core.errors import SettingsError
from mien.core.results import Result
from mien.media.sources import MEDIA_SUFFIXES

STANDARD_OUTPUT = Path("-")


class JsonLines:
    """Opens at once, to fail early, but replaces old results only when there is a new one."""

    def __init__(self, path: Path) -> None:
        self._file: TextIO = sys.stdout
        self._holds_old_results = False
        if path != STANDARD_OUTPUT:
            if not _is_for_results(path):
                raise SettingsError(f"--jsonl {path}: not a file of results; it was left as it is")
            path.parent.mkdir(parents=True, exist_ok=True)
            self._file = path.open("a", encoding="utf-8")
            self._holds_old_results = path.is_file()

    def write(self, result: Result) -> None:
        if self._holds_old_results:
            self._file.truncate(0)
            self._holds_old_results = False
        print(result.to_json(), file=self._file, flush=True)

    def close(self) -> None:
        if self._file is not sys.stdout:
            self._file.close()


def _is_for_results(path: Path) -> bool:
    """A forgotten argument makes `--jsonl` take the next one, which may be someone's video."""
    suffix = path.suffix.lower()
    if suffix in (".jsonl", ".ndjson", ".json") or not path.is_file():
        return suffix not in MEDIA_SUFFIXES
    with path.open("rb") as file:
        return file.read(9) in (b"", b'{"source"')
