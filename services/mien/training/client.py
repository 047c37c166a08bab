"""The Python client of a stack's training jobs. It needs no torch.

with TrainingClient() as mien:
    job = mien.submit("head", "faces/")
    for job in mien.follow(job.id):
        print(job.state, job.epochs_done)
"""

from collections.abc import Generator, Mapping
from itertools import chain
from pathlib import Path

from google.protobuf.empty_pb2 import Empty

from mien.core.errors import UnknownJobError
from mien.evaluation.progress import Progress, no_progress
from mien.gateway.client import Client
from mien.gateway.outbox import Outbox
from mien.pipeline.interface import PathLike
from mien.serving.status import as_text, calling
from mien.training.footage import Footage, recordings
from mien.training.jobs.messages import decode_job
from mien.training.jobs.records import Job, JobState
from mien.training.jobs.sending import footage_parts, labelled_parts
from mien.training.material import Subject
from mien.v1.training_pb2 import JobRequest, Plan, UploadRequest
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
        footage = [footage_parts(source) for source in recordings(target)]
        plan = Plan(recipe=as_text(recipe), options=given, has_footage=bool(footage))
        subject = Subject(self._ask(self._training.Check, plan).subject)
        if data is not None:
            end = UploadRequest(end=as_text(Path(data).resolve().name))
            requests = chain(labelled_parts(Path(data), subject, progress), *footage, [end])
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
