"""The Python client of a stack's training jobs. It needs no torch.

with TrainingClient() as mien:
    job = mien.submit("head", "faces/")
    for job in mien.follow(job.id):
        print(job.state, job.epochs_done)
"""

from collections.abc import Generator, Iterator, Mapping
from itertools import chain
from pathlib import Path

from google.protobuf.empty_pb2 import Empty

from mien.core.errors import DatasetError, MediaError, UnknownJobError
from mien.evaluation import people
from mien.evaluation.expression_layouts import Example
from mien.evaluation.expression_sets import read_examples
from mien.evaluation.report import Progress, no_progress
from mien.evaluation.unreadable import leave_out, map_readable
from mien.gateway.client import Client
from mien.gateway.outbox import Outbox
from mien.media.photos import Photo, read_photo
from mien.media.sources import Source, Still, path_of
from mien.pipeline.interface import PathLike
from mien.serving.pictures import encode_photo
from mien.serving.status import as_text, calling
from mien.serving.transfers import chunks_of
from mien.training.footage import Footage, recordings
from mien.training.jobs.messages import decode_job, encode_example
from mien.training.jobs.records import Job, JobState
from mien.training.material import Subject
from mien.v1.training_pb2 import JobRequest, PersonPhoto, Plan, UploadRequest
from mien.v1.training_pb2_grpc import TrainingStub

__all__ = ["Job", "JobState", "TrainingClient"]


class TrainingClient(Client):
    """A `Client` that also trains."""

    def submit(
        self,
        recipe: str,
        data: PathLike | None = None,
        *,
        target: Footage = (),
        options: Mapping[str, object] | None = None,
        progress: Progress = no_progress,
    ) -> Job:
        """Upload labelled faces and any unlabelled footage, and queue a job on them."""
        given = {as_text(name): as_text(value) for name, value in (options or {}).items()}
        footage = [_parts_of(source) for source in recordings(target)]
        plan = Plan(recipe=as_text(recipe), options=given, has_footage=bool(footage))
        subject = Subject(self._ask(self._training.Check, plan).subject)
        if data is not None:
            end = UploadRequest(end=as_text(Path(data).resolve().name))
            requests = chain(_labelled_parts(Path(data), subject, progress), *footage, [end])
            with Outbox(requests) as stream, calling(self.server):
                plan.upload = self._training.Upload(stream).id
        return decode_job(self._ask(self._training.Submit, plan))

    def jobs(self) -> list[Job]:
        """Oldest first, without their reports."""
        with calling(self.server):
            return list(map(decode_job, self._training.ListJobs(Empty())))

    def follow(self, job: int) -> Generator[Job, None, None]:
        """The job at once, and then whenever it changes until it has ended, through any restart."""
        yield from map(decode_job, self._lasting(self._training.Watch, _request(job)))

    def cancel(self, job: int) -> Job:
        return decode_job(self._ask(self._training.Cancel, _request(job)))

    def retry(self, job: int) -> Job:
        """Queue a failed job again. One with an upload has a day, and resumes its checkpoint."""
        return decode_job(self._ask(self._training.Retry, _request(job)))

    def download(self, job: int) -> bytes:
        """The job's model, as the file that `mien models add` takes."""
        with calling(self.server):
            return b"".join(chunk.data for chunk in self._training.Download(_request(job)))

    @property
    def _training(self) -> TrainingStub:
        return TrainingStub(self._channel)


def _request(job: int) -> JobRequest:
    if not 0 < job < 2**63:
        raise UnknownJobError(f"there is no job {job}")
    return JobRequest(id=job)


def _labelled_parts(data: Path, subject: Subject, progress: Progress) -> Iterator[UploadRequest]:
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


def _parts_of(source: Source) -> Iterator[UploadRequest]:
    """Refuses at once what cannot be sent, and reads the rest only when it is its turn."""
    if isinstance(source, Still):
        return map_readable(_still_part, [source], leave_out)
    if not (path := path_of(source)):
        raise DatasetError(f"{source.label}: footage for a stack must be in files")
    return _parts_of_video(path)


def _parts_of_video(path: Path) -> Iterator[UploadRequest]:
    try:
        with path.open("rb") as file:
            yield from (UploadRequest(video=chunk) for chunk in chunks_of(file, str(path)))
    except OSError as error:
        raise MediaError(f"{path}: {error.strerror}") from error
