"""The gallery as one portable file: gzipped JSON Lines, a header and then a line for each photo."""

import gzip
import json
import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np
from PIL import Image

from mien.core.errors import GalleryError
from mien.core.files import replacing
from mien.models.registry import REGISTRY, EmbedderSpec
from mien.verification import records
from mien.verification.records import Portrait, Record

FORMAT = "mien-gallery"
VERSION = 1
MAX_LINE_BYTES = 2**20  # a photo's line is about 40 kB

_DIMENSIONS = {spec.id: spec.dimensions for spec in REGISTRY if isinstance(spec, EmbedderSpec)}
_DAMAGE = (OSError, EOFError, zlib.error, ValueError, LookupError, TypeError, AttributeError)
_EXCESS = (RecursionError, OverflowError, Image.DecompressionBombError)


@contextmanager
def create_archive(path: Path) -> Iterator[IO[bytes]]:
    """A file that its owner alone can read. It takes the place of nothing but another export."""
    if path.is_file() and path.stat().st_size and not _is_archive(path):
        raise GalleryError(f"{path} exists and is not a gallery export; it was left as it is")
    try:
        with replacing(path, 0o600) as draft, draft.open("wb") as file:
            yield file
    except OSError as error:
        raise GalleryError(f"cannot write {path}: {error.strerror}") from error


def open_archive(path: Path) -> IO[bytes]:
    try:
        return path.open("rb")
    except OSError as error:
        raise GalleryError(f"{path}: {error.strerror}") from error


def write_archive(people: Iterable[Record], file: IO[bytes]) -> int:
    """Gives the number of people."""
    count = 0
    with gzip.open(file, "wt", compresslevel=1, encoding="utf-8") as text:
        print(json.dumps({"format": FORMAT, "version": VERSION}), file=text)
        for record in people:
            count += 1
            for portrait in record.portraits:
                print(json.dumps(_entry(record.name, portrait)), file=text)
    return count


def read_archive(file: IO[bytes], label: str) -> Iterator[Record]:
    """A record for each photo. Damage anywhere in the file is an error before the end."""
    try:
        with gzip.open(file) as lines:
            _check_header(lines, label)
            for line in iter(partial(lines.readline, MAX_LINE_BYTES), b""):
                entry = json.loads(line)
                yield Record(entry["name"].strip(), [_portrait(entry)])
    except (*_DAMAGE, *_EXCESS, SyntaxError) as error:
        raise GalleryError(f"{label}: not a gallery export, or damaged or cut short") from error


def _is_archive(path: Path) -> bool:
    try:
        with open_archive(path) as file:
            next(read_archive(file, str(path)), None)
    except GalleryError:
        return False
    return True


def _check_header(file: gzip.GzipFile, label: str) -> None:
    header = json.loads(file.readline(MAX_LINE_BYTES))
    if header["format"] != FORMAT:
        raise ValueError("another format")
    if header["version"] > VERSION:
        raise GalleryError(f"{label} was written by a newer Mien; upgrade to import it")


def _entry(name: str, portrait: Portrait) -> dict[str, Any]:
    return {
        "name": name,
        "origin": portrait.origin,
        "quality": portrait.quality,
        "enrolled_at": portrait.enrolled_at.isoformat(),
        "crop": b64encode(portrait.png).decode(),
        "embeddings": {
            model: b64encode(records.encode_vector(vector)).decode()
            for model, vector in portrait.embeddings.items()
        },
    }


def _portrait(entry: dict[str, Any]) -> Portrait:
    png = b64decode(entry["crop"], validate=True)
    # Another model's vectors cannot be checked here, and can be made again from the crop.
    vectors = {
        model: records.decode_vector(b64decode(text, validate=True))
        for model, text in entry["embeddings"].items()
        if model in _DIMENSIONS
    }
    for model, vector in vectors.items():
        if len(vector) != _DIMENSIONS[model] or not abs(np.linalg.norm(vector) - 1) < 1e-3:
            raise ValueError("not a unit embedding")
    if not 0 <= entry["quality"] <= 1:
        raise ValueError("not a quality")
    return Portrait(
        png=png,
        digest=records.digest_of(records.decode_crop(png)),
        origin=entry["origin"].encode().decode(),
        quality=entry["quality"],
        embeddings=vectors,
        enrolled_at=datetime.fromisoformat(entry["enrolled_at"]).astimezone(UTC),
    )
