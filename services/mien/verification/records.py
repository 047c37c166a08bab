"""What the gallery holds of a person."""

import hashlib
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

import numpy as np
from PIL import Image

from mien.core.arrays import Floats, Pixels
from mien.core.errors import SettingsError
from mien.core.faces import CROP_SIDE

USUAL_PAGE, LONGEST_PAGE = 50, 1000


@dataclass(frozen=True, slots=True)
class Portrait:
    """One enrolled face."""

    png: bytes
    """The aligned crop, kept without loss so that another model can embed it."""
    digest: bytes
    origin: str
    quality: float
    embeddings: Mapping[str, Floats]
    """By model id."""
    enrolled_at: datetime = field(default_factory=lambda: datetime.now(UTC))

    @property
    def id(self) -> str:
        return photo_id_of(self.digest)


@dataclass(frozen=True, slots=True)
class Record:
    name: str
    portraits: Sequence[Portrait]


@dataclass(frozen=True, slots=True)
class Person:
    """A line of the gallery's listing."""

    name: str
    photos: int
    cover: bytes = field(default=b"", repr=False)
    """Their first portrait's PNG, if it was asked for."""


@dataclass(frozen=True, slots=True)
class Page:
    """Some of the people that a search found."""

    people: Sequence[Person]
    total: int
    """On this page and all others."""
    more: bool
    """Whether any come after these."""


@dataclass(frozen=True, slots=True)
class Enrolment:
    name: str
    added: int
    """How many photos were new. One that is already enrolled is not added twice."""
    warnings: tuple[str, ...]


def checked_limit(limit: int) -> int:
    if not 0 < limit <= LONGEST_PAGE:
        raise SettingsError(f"the limit must lie between 1 and {LONGEST_PAGE:,}")
    return limit


def encode_crop(crop: Pixels) -> bytes:
    png = io.BytesIO()
    Image.fromarray(crop).save(png, "PNG", compress_level=1)
    return png.getvalue()


def decode_crop(png: bytes) -> Pixels:
    with Image.open(io.BytesIO(png), formats=["PNG"]) as image:
        if (image.mode, image.size) != ("RGB", (CROP_SIDE, CROP_SIDE)):
            raise ValueError("not an aligned crop")
        return np.asarray(image)


def digest_of(crop: Pixels) -> bytes:
    return hashlib.sha256(crop.tobytes()).digest()[:16]


def photo_id_of(digest: bytes) -> str:
    """Short enough to type, since it need only tell one person's photos apart."""
    return digest[:5].hex()


def encode_vector(vector: Floats) -> bytes:
    return vector.astype("<f4").tobytes()


def decode_vector(data: bytes) -> Floats:
    return np.frombuffer(data, "<f4")
