"""From what a user names to the photos, videos and cameras that it stands for."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Set
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TypeAlias

import numpy as np
from PIL import Image

from mien.core.errors import MediaError
from mien.media import addresses
from mien.media.camera import Camera
from mien.media.photos import PHOTO_SUFFIXES, Photo, is_still_photo, label_of
from mien.media.video import VIDEO_SUFFIXES, Footage, VideoFile

MEDIA_SUFFIXES = PHOTO_SUFFIXES | VIDEO_SUFFIXES
COPY_MARK = ".named"  # ends the name of an annotated copy, which a folder's next run leaves out


@dataclass(frozen=True, eq=False)
class Still:
    photo: Photo

    @property
    def label(self) -> str:
        return label_of(self.photo)


Video: TypeAlias = VideoFile | Footage | Camera
Source: TypeAlias = Still | Video
SourceLike: TypeAlias = Source | Photo | int
ErrorHandler: TypeAlias = Callable[[MediaError], None]


def find_all(given: Iterable[SourceLike], on_error: ErrorHandler) -> list[Source]:
    found: list[Source] = []
    for each in given:
        try:
            found += find_sources(each)
        except MediaError as error:
            on_error(error)
    # Two cameras may differ only in what their labels leave out.
    labels = Counter[str]()
    for camera in (each for each in found if isinstance(each, Camera)):
        labels[camera.label] += 1
        if (count := labels[camera.label]) > 1:
            camera.label += f" #{count}"
    return found


def find_sources(given: SourceLike) -> list[Source]:
    """A folder gives the photos and videos below it; anything else gives one source."""
    if isinstance(given, Source):
        return [given]
    if isinstance(given, np.ndarray | Image.Image):
        return [Still(given)]
    if isinstance(given, int):
        return [Camera(given)]
    if not isinstance(given, str | os.PathLike):
        raise TypeError(f"a source is a path, an address, a number or an image, not {type(given)}")
    if isinstance(given, str) and addresses.is_address(given):
        return [_remote_source(addresses.checked(given))]
    path = Path(given)
    if isinstance(given, str) and given.isdecimal() and not path.exists():
        return [Camera(int(given))]
    if not given or not os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises on a long name
        return [_file_source(path)]
    files = files_below(path, MEDIA_SUFFIXES)
    if sources := [_file_source(file) for file in files if not file.stem.endswith(COPY_MARK)]:
        return sources
    raise MediaError(f"{path}: no photos or videos in this folder")


def path_of(source: Source) -> Path | None:
    if isinstance(source, Still) and isinstance(source.photo, Path):
        return source.photo
    if isinstance(source, VideoFile) and isinstance(source.location, Path):
        return source.location
    return None


def visible_entries(folder: Path) -> list[Path]:
    """A folder's entries in order, without what systems and archivers leave there."""
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        raise MediaError(f"{folder}: {error.strerror}") from error
    litter = ("__MACOSX", "@eaDir")
    return [each for each in entries if not each.name.startswith(".") and each.name not in litter]


def files_below(folder: Path, suffixes: Set[str]) -> Iterator[Path]:
    for entry in visible_entries(folder):
        if entry.is_dir():
            if not entry.is_symlink():  # a link may lead in a circle
                yield from files_below(entry, suffixes)
        elif entry.suffix.lower() in suffixes:
            yield entry


def photos_by_person(folder: Path) -> dict[str, list[Path]]:
    """Read the layouts `FOLDER/NAME/*.jpg` and `FOLDER/NAME.jpg`, which may be mixed."""
    people: dict[str, list[Path]] = {}
    for entry in visible_entries(folder):
        if entry.is_dir():
            people.setdefault(entry.name, []).extend(files_below(entry, PHOTO_SUFFIXES))
        elif entry.suffix.lower() in PHOTO_SUFFIXES:
            people.setdefault(entry.stem, []).append(entry)
    if not any(people.values()):
        raise MediaError(f"{folder}: no photos here; expected NAME/photo.jpg or NAME.jpg")
    return people


def holds_a_photo(file: Path | IO[bytes], name: str) -> bool:
    """And not a video. Its contents decide only if its name does not."""
    suffix = Path(name).suffix.lower()
    if suffix in VIDEO_SUFFIXES:
        return False
    return suffix in PHOTO_SUFFIXES - {".gif"} or is_still_photo(file)


def _file_source(path: Path) -> Source:
    return Still(path) if holds_a_photo(path, path.name) else VideoFile(path)


def _remote_source(address: str) -> Source:
    """A web address may be a finished file, of which no frame should be dropped."""
    if address.startswith("http"):
        video = VideoFile(address)
        with video.open() as container:
            # Some MJPEG cameras announce a made-up length.
            if container.format.name != "mpjpeg" and (container.duration or container.size):
                return video
    return Camera(address)
