"""Training, over gRPC."""

import io
import time
from collections.abc import Iterable, Iterator
from typing import Any

from google.protobuf.empty_pb2 import Empty

from mien.core.errors import DatasetError, JobError
from mien.models.files import as_file
from mien.pipeline import Mien
from mien.serving.calls import Call
from mien.serving.chores import Chore
from mien.serving.transfers import pieces_of
from mien.training.jobs.board import JobBoard, Order
from mien.training.jobs.broker import Broker
from mien.training.jobs.dispatcher import Dispatcher
from mien.training.jobs.intake import take_in
from mien.training.jobs.messages import encode_job
from mien.training.jobs.records import UNFINISHED
from mien.training.jobs.uploads import Uploads
from mien.training.material import OWNERS, TARGET, Subject, check_gallery
from mien.v1.media_pb2 import Chunk
from mien.v1.training_pb2 import Job, JobRequest, Needs, Plan, Uploaded, UploadRequest

POLL_SECONDS = 0.5
EXPIRY_SECONDS = 2


class TrainingService:
    def __init__(self, mien: Mien, broker: Broker) -> None:
        self._mien = mien
        self._board, self._uploads = JobBoard(mien.database), Uploads(mien.database)
        self._dispatching = Chore("dispatching jobs", Dispatcher(self._board, broker).tend, 1)
        self._expiring = Chore("expiring uploads", self._uploads.expire, EXPIRY_SECONDS)

    def check(self, plan: Plan, call: Call) -> Needs:
        return Needs(subject=self._settled(plan, has_footage=plan.has_footage)[0])

    def upload(self, requests: Iterable[UploadRequest], call: Call) -> Uploaded:
        return Uploaded(id=take_in(requests, self._uploads, self._mien))

    def submit(self, plan: Plan, call: Call) -> Job:
        has_footage = bool(plan.upload) and self._uploads.has(plan.upload, TARGET)
        subject, options = self._settled(plan, has_footage=has_footage)
        subject.check_given(plan.recipe, has_data=bool(plan.upload))
        if not plan.upload:
            check_gallery(self._mien.gallery)
        elif self._uploads.has(plan.upload, OWNERS) == (subject is Subject.EXPRESSIONS):
            raise DatasetError(f"upload {plan.upload} is not the kind that {plan.recipe} needs")
        order = Order(plan.recipe, options, plan.upload or None)
        job = self._board.submit(order, keep_upload=plan.keep_upload)
        self._dispatching.wake()
        return encode_job(job)

    def watch(self, request: JobRequest, call: Call) -> Iterator[Job]:
        yield (told := encode_job(job := self._board.job(request.id)))
        while job.state in UNFINISHED:
            time.sleep(POLL_SECONDS)
            call.check()
            if (message := encode_job(job := self._board.job(request.id))) != told:
                yield (told := message)

    def list_jobs(self, request: Empty, call: Call) -> Iterator[Job]:
        return map(encode_job, self._board.all())

    def cancel(self, request: JobRequest, call: Call) -> Job:
        return encode_job(self._board.cancel(request.id))

    def retry(self, request: JobRequest, call: Call) -> Job:
        return encode_job(self._board.retry(request.id))

    def download(self, request: JobRequest, call: Call) -> Iterator[Chunk]:
        if not (job := self._board.job(request.id)).model:
            raise JobError(f"job {job.id} has no model; its state is {job.state}")
        contents = as_file(self._mien.shelf.stored(job.model))
        yield Chunk(name=f"{job.model}.onnx", size=len(contents))
        yield from (Chunk(data=piece) for piece in pieces_of(io.BytesIO(contents)))

    def close(self) -> None:
        Chore.close_all([self._dispatching, self._expiring])
        self._mien.close()

    def _settled(self, plan: Plan, *, has_footage: bool) -> tuple[Subject, dict[str, Any]]:
        from mien.training.options import RECIPES, settled  # only now, since torch takes 200 MB

        options = settled(plan.recipe, plan.options, self._mien, has_footage=has_footage)
        return RECIPES[plan.recipe].learns_from, options
