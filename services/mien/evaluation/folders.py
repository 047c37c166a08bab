"""A set with a folder of photos for each person."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

from mien.media.sources import photos_by_person

PhotosByPerson: TypeAlias = Mapping[str, Sequence[Path]]


def people_folder(root: Path) -> Path:
    """LFW's is one level down, beside its pairs."""
    return next((root / name for name in ("images", "lfw") if (root / name).is_dir()), root)


def people_in(root: Path) -> PhotosByPerson:
    return photos_by_person(people_folder(root))
