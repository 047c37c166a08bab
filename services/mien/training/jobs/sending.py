"""From a set and footage on disk to the parts of an upload."""

from collections.abc import Iterator
from pathlib import Path

from mien.core.errors import DatasetError, MediaError
from mien.evaluation import people
from mien.evaluation.expression_layouts import Example
from mien.evaluation.expression_sets import read_examples
from mien.evaluation.progress import Progress
from mien.evaluation.unreadable import leave_out, map_readable
from mien.media.photos import Photo, read_photo
from mien.media.sources import Source, Still, path_of
from mien.serving.pictures import encode_photo
from mien.serving.transfers import chunks_of
from mien.training.jobs.messages import encode_example
from mien.training.material import Subject
from mien.v1.training_pb2 import PersonPhoto, UploadRequest


def labelled_parts(data: Path, subject: Subject, progress: Progress) -> Iterator[UploadRequest]:
    if subject is Subject.EXPRESSIONS:
        examples = read_examples(data)
        return map_readable(_example_part, progress(examples, len(examples)), leave_out)
    photos = people.read_people(data)
    return map_readable(_portrait_part, progress(photos, len(photos)), leave_out)


def _example_part(example: Example) -> UploadRequest:
    _checked(example.photo)
    return UploadRequest(example=encode_example(example))


def _portrait_part(portrait: people.PersonPhoto) -> UploadRequest:
    photo = encode_photo(_checked(portrait.photo))
    return UploadRequest(portrait=PersonPhoto(photo=photo, person=portrait.owner))


def _still_part(still: Still) -> UploadRequest:
    return UploadRequest(photo=encode_photo(_checked(still.photo)))


def _checked(photo: Photo) -> Photo:
    """A stack refuses a whole upload for one photo that it cannot read."""
    read_photo(photo)
    return photo


def footage_parts(source: Source) -> Iterator[UploadRequest]:
    """Refuses at once what cannot be sent, and reads the rest only when it is its turn."""
    if isinstance(source, Still):
        return map_readable(_still_part, [source], leave_out)
    if not (path := path_of(source)):
        raise DatasetError(f"{source.label}: footage for a stack must be in files")
    return _video_parts(path)


def _video_parts(path: Path) -> Iterator[UploadRequest]:
    try:
        with path.open("rb") as file:
            yield from (UploadRequest(video=chunk) for chunk in chunks_of(file, str(path)))
    except OSError as error:
        raise MediaError(f"{path}: {error.strerror}") from error
