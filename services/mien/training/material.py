"""What a run learns from, once its faces are found and framed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from enum import StrEnum
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mien.core.arrays import Pixels
from mien.core.errors import SettingsError
from mien.evaluation.expression_faces import LabelledFaces, frame_each
from mien.evaluation.expression_sets import check_enough, read_examples
from mien.evaluation.people import People, PersonFace, align_each, check_enough_people, read_people
from mien.evaluation.progress import Progress
from mien.evaluation.unreadable import leave_out
from mien.media.sources import Source
from mien.pipeline import Mien
from mien.training.footage import faces_in
from mien.verification.gallery import Gallery
from mien.verification.records import decode_crop

TARGET, OWNERS = "target", "owners"
GALLERY = "the gallery"


class Subject(StrEnum):
    """What a recipe learns from."""

    EXPRESSIONS = "expressions"
    PEOPLE = "people"
    GALLERY = "gallery"
    """People too: the enrolled ones, unless others are given."""

    def check_given(self, recipe: str, *, has_data: bool) -> None:
        if not has_data and self is not Subject.GALLERY:
            raise SettingsError(f"{recipe} needs a set of labelled {self} to learn from")


@dataclass(frozen=True)
class Material:
    description: str
    faces: LabelledFaces | People
    target: Pixels | None = None
    """Grey crops without labels."""
    gallery_until: str | None = None
    """As on a model's card."""
    last_erasure: int | None = None
    """The gallery's, when it was read."""

    @staticmethod
    def of(description: str, columns: Mapping[str, Any]) -> "Material":
        labelled = {name: rows for name, rows in columns.items() if name != TARGET}
        faces = People(**labelled) if OWNERS in columns else LabelledFaces(**labelled)
        return Material(description, faces, columns.get(TARGET))

    def arrays(self) -> Iterator[NDArray[Any]]:
        yield from (getattr(self.faces, column.name) for column in fields(self.faces))
        yield np.empty(0) if self.target is None else self.target


def described(name: str, faces: int) -> str:
    return f"{name}, {faces:,} faces"


def from_folder(
    data: Path,
    subject: Subject,
    footage: Sequence[Source],
    mien: Mien,
    scratch: Path,
    progress: Progress,
) -> Material:
    faces: LabelledFaces | People
    target = None
    if subject is Subject.EXPRESSIONS:
        examples = read_examples(data)  # the quickest to refuse comes first
        target = faces_in(footage, mien.stages, leave_out) if footage else None
        framed = list(progress(frame_each(examples, mien.runtime, leave_out), len(examples)))
        check_enough(data, [(face.label, face.split) for face in framed])
        faces = LabelledFaces.stack(framed)
    else:
        photos = read_people(data)
        aligned = progress(align_each(photos, mien.detector(), leave_out), len(photos))
        faces = People.spool(filter(None, aligned), scratch)
        check_enough_people(data, faces.owners)
    return Material(described(data.resolve().name, len(faces)), faces, target)


def check_gallery(gallery: Gallery) -> None:
    counts = [person.photos for person in gallery.people()]
    check_enough_people(GALLERY, np.repeat(range(len(counts)), counts))


def from_gallery(gallery: Gallery, scratch: Path) -> Material:
    times, last_erasure = [], gallery.last_erasure()

    def faces() -> Iterator[PersonFace]:
        for owner, record in enumerate(gallery.records()):
            for portrait in record.portraits:
                times.append(portrait.enrolled_at)
                yield PersonFace(decode_crop(portrait.png), owner, 0)

    people = People.spool(faces(), scratch)
    check_enough_people(GALLERY, people.owners)
    return Material(
        described(GALLERY, len(people)), people, None, max(times).isoformat(), last_erasure
    )
