"""A set of people, as aligned crops on disk, split so that nobody is in two splits."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from mien.core.arrays import Floats, Integers, Pixels
from mien.core.errors import DatasetError
from mien.core.spooling import spooled
from mien.core.stages import Detector
from mien.evaluation.folders import people_in
from mien.evaluation.splits import Split
from mien.evaluation.subjects import central_face
from mien.evaluation.unreadable import map_readable, stop
from mien.media.photos import Photo
from mien.media.sources import ErrorHandler

FEWEST_PEOPLE = 30
MOST_VALIDATION_PEOPLE, MOST_TEST_PEOPLE, MOST_HELD_OUT_PHOTOS = 100, 200, 16


class PersonPhoto(NamedTuple):
    photo: Photo
    owner: int


class PersonFace(NamedTuple):
    crop: Pixels
    owner: int
    yaw: float


@dataclass(frozen=True)
class People:
    crops: Pixels
    """(n, 112, 112, 3). Take a few rows at a time, for it may not fit in memory."""
    owners: Integers
    yaws: Floats

    @classmethod
    def spool(cls, faces: Iterable[PersonFace], folder: Path | None = None) -> Self:
        owners, yaws = [], []

        def crops() -> Iterator[Pixels]:
            for face in faces:
                owners.append(face.owner)
                yaws.append(face.yaw)
                yield face.crop[None]

        return cls(spooled(crops(), folder), np.array(owners, np.int64), np.array(yaws))

    def __len__(self) -> int:
        return len(self.owners)

    def __getitem__(self, rows: Integers) -> Self:
        return type(self)(self.crops[rows], self.owners[rows], self.yaws[rows])

    def rows(self, split: Split) -> Integers:
        return self._rows[split]

    def of(self, split: Split) -> Self:
        return self[self.rows(split)]

    @cached_property
    def _rows(self) -> dict[Split, Integers]:
        """Of those with two photos or more, the last fifth test, and the tenth before validate."""
        people, counts = np.unique(self.owners, return_counts=True)
        eligible = people[counts > 1]
        tested = min(len(eligible) // 5, MOST_TEST_PEOPLE)
        held_out = eligible[-tested - min(len(eligible) // 10, MOST_VALIDATION_PEOPLE) :]
        theirs = [np.flatnonzero(self.owners == each)[:MOST_HELD_OUT_PHOTOS] for each in held_out]
        return {
            Split.TRAINING: np.flatnonzero(~np.isin(self.owners, held_out)),
            Split.VALIDATION: np.concatenate(theirs[:-tested]),
            Split.TEST: np.concatenate(theirs[-tested:]),
        }


def read_people(folder: Path) -> list[PersonPhoto]:
    people = people_in(folder).values()
    photos = [PersonPhoto(path, owner) for owner, paths in enumerate(people) for path in paths]
    check_enough_people(folder, [photo.owner for photo in photos])
    return photos


def check_enough_people(label: object, owners: Integers | list[int]) -> None:
    if (count := (np.unique(owners, return_counts=True)[1] > 1).sum()) < FEWEST_PEOPLE:
        raise DatasetError(
            f"{label}: it takes {FEWEST_PEOPLE} people with a face in two photos or more, and "
            f"there are {count}"
        )


def align_each(
    photos: Iterable[PersonPhoto], detector: Detector, on_error: ErrorHandler = stop
) -> Iterator[PersonFace | None]:
    """None for a photo without a face."""

    def aligned(each: PersonPhoto) -> PersonFace | None:
        face = central_face(each.photo, detector)
        return PersonFace(face.crops[0], each.owner, face.yaws[0]) if len(face) else None

    return map_readable(aligned, photos, on_error)
