"""From a stream of examples and footage to a stored upload. No picture is kept, only its faces."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import TypeVar

import numpy as np

from mien.core.concurrency import in_batches
from mien.core.errors import RequestError, TooLargeError
from mien.evaluation.expression_faces import LabelledFaces, frame_each
from mien.evaluation.expression_sets import check_enough
from mien.evaluation.people import People, PersonPhoto, align_each, check_enough_people
from mien.evaluation.splits import Split
from mien.media.sources import Source, Still
from mien.media.video import UploadedVideo
from mien.pipeline import Mien
from mien.serving.pictures import decode_photo
from mien.serving.status import as_text
from mien.serving.transfers import received
from mien.training.footage import faces_in
from mien.training.jobs.messages import decode_example
from mien.training.jobs.uploads import PART_ROWS, Append, Uploads
from mien.training.material import TARGET, described
from mien.v1.training_pb2 import UploadRequest

T = TypeVar("T")

MOST_EXAMPLES = 1_000_000
LONGEST_NAME = 200
_SECTIONS = {
    "example": "examples",
    "portrait": "portraits",
    "photo": "footage",
    "video": "footage",
    "end": "end",
}


def take_in(requests: Iterable[UploadRequest], uploads: Uploads, mien: Mien) -> int:
    count, may_follow = 0, {"examples", "portraits"}
    with uploads.begin() as (upload, append):
        for section, parts in groupby(requests, _section_of):
            if section not in may_follow:
                break
            if section == "examples":
                count, may_follow = _take_examples(parts, append, mien), {"footage", "end"}
            elif section == "portraits":
                count, may_follow = _take_portraits(parts, append, mien), {"end"}
            elif section == "footage":
                append({TARGET: faces_in(_sources(parts), mien.stages)})
                may_follow = {"end"}
            else:
                name = as_text(next(parts).end, LONGEST_NAME).replace("\0", "")
                uploads.complete(upload, described(name, count))
                return upload
        raise RequestError("an upload is examples and any footage, or portraits; and then `end`")


def _section_of(request: UploadRequest) -> str | None:
    return _SECTIONS.get(request.WhichOneof("part") or "")


def _take_examples(parts: Iterator[UploadRequest], append: Append, mien: Mien) -> int:
    labels: list[tuple[int, Split]] = []
    framed = frame_each((decode_example(part.example) for part in parts), mien.runtime)
    for batch in _in_parts(framed):
        labels += [(face.label, face.split) for face in batch]
        append(vars(LabelledFaces.stack(batch)))
    check_enough("the upload", labels)
    return len(labels)


def _take_portraits(parts: Iterator[UploadRequest], append: Append, mien: Mien) -> int:
    def decoded(part: UploadRequest) -> PersonPhoto:
        if part.portrait.person >= MOST_EXAMPLES:
            raise RequestError(f"`person` must be below {MOST_EXAMPLES:,}")
        return PersonPhoto(decode_photo(part.portrait.photo), part.portrait.person)

    everyone: list[int] = []
    for batch in _in_parts(filter(None, align_each(map(decoded, parts), mien.detector()))):
        crops, owners, yaws = zip(*batch, strict=True)
        everyone += owners
        append(vars(People(np.array(crops), np.array(owners), np.array(yaws))))
    check_enough_people("the upload", everyone)
    return len(everyone)


def _in_parts(faces: Iterable[T]) -> Iterator[list[T]]:
    for number, batch in enumerate(in_batches(faces, lambda batch: len(batch) == PART_ROWS)):
        if number * PART_ROWS + len(batch) > MOST_EXAMPLES:
            raise TooLargeError(f"an upload may have up to {MOST_EXAMPLES:,} faces")
        yield batch


def _sources(parts: Iterator[UploadRequest]) -> Iterator[Source]:
    """Each is there to be read only until the next is asked for."""
    files = 0

    def file_of(part: UploadRequest) -> tuple[bool, int]:
        nonlocal files
        files += bool(part.video.name)
        return part.HasField("photo"), files

    for (is_photo, _), group in groupby(parts, file_of):
        if is_photo:
            yield from (Still(decode_photo(part.photo)) for part in group)
        else:
            with received(part.video for part in group) as (file, label):
                yield UploadedVideo(file, label)
