"""The Python client of a running stack.

with Client("127.0.0.1:7070") as mien:
    mien.enroll("Ada", "ada.jpg")
    for result in mien.analyze("hall.mp4"):
        print(result.time, result.names)
"""

import logging
import time
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from typing import IO, Any, TypeVar

from google.protobuf.empty_pb2 import Empty

from mien.core.backoff import Backoff
from mien.core.concurrency import attempt_each
from mien.core.environment import variable
from mien.core.errors import (
    AccessError,
    MediaError,
    MienError,
    ServerError,
    SettingsError,
    UnavailableError,
)
from mien.core.results import Result, Verdict
from mien.gateway.messages import CameraState, Preview, decode_camera, decode_events, decode_preview
from mien.gateway.models import RemoteShelf
from mien.gateway.outbox import Outbox
from mien.gateway.remote_analyst import RemoteAnalyst
from mien.media.photos import Photo
from mien.pipeline.events import Event, EventKind
from mien.pipeline.interface import Interface
from mien.serving.channels import open_channel
from mien.serving.pictures import encode_photo
from mien.serving.settings import DEFAULT_PORT, LOOPBACK, Credentials
from mien.serving.status import as_text, calling
from mien.serving.transfers import chunks_of
from mien.serving.wire import decode_result
from mien.v1 import gateway_pb2, verification_pb2
from mien.v1.gateway_pb2_grpc import GatewayStub
from mien.v1.verification_pb2_grpc import VerificationStub
from mien.verification.messages import (
    decode_enrolment,
    decode_page,
    decode_person,
    decode_record,
    decode_verdict,
)
from mien.verification.names import clean_name
from mien.verification.records import USUAL_PAGE, Enrolment, Page, Person, Record, checked_limit

__all__ = ["CameraState", "Client", "Event", "EventKind", "Preview"]

log = logging.getLogger(__name__)

T = TypeVar("T")

LONGEST_RETRY_SECONDS = 2


class Client(Interface):
    """Does all that the embedded `Mien` does, and manages the stack's cameras.

    `server` defaults to `MIEN_SERVER`, and other keywords are those of `Credentials`. `timeout`
    is the deadline for each photo. Videos and work on the whole gallery have none.
    """

    def __init__(self, server: str | None = None, *, timeout: float = 60, **credentials: Any):
        self.server = server or variable("MIEN_SERVER", str) or f"{LOOPBACK}:{DEFAULT_PORT}"
        self._timeout = timeout
        self._channel = open_channel(self.server, Credentials(**credentials))
        self._gateway = GatewayStub(self._channel)
        self._gallery = VerificationStub(self._channel)
        self._closed = False

    @property
    def shelf(self) -> RemoteShelf:
        return RemoteShelf(self._channel, self._ask)

    def enroll(self, name: str, *photos: Photo, face: int | None = None) -> Enrolment:
        name = clean_name(name)
        if face is not None and abs(face) >= 2**63:
            raise SettingsError(f"there is no face {face}")

        def requests() -> Iterator[verification_pb2.EnrollRequest]:
            yield verification_pb2.EnrollRequest(name=name, face=face, more=bool(photos))
            for count, photo in enumerate(photos, 1):
                try:
                    image = encode_photo(photo)
                except MediaError as error:
                    raise type(error)(f"{name} was not enrolled: {error}") from None
                yield verification_pb2.EnrollRequest(photos=[image], more=count < len(photos))

        with Outbox(requests()) as stream, calling(self.server):
            timeout = self._timeout * max(len(photos), 1)
            return decode_enrolment(self._gallery.EnrollStream(stream, timeout))

    def enroll_each(self, people: Mapping[str, Sequence[Photo]]) -> Iterator[Enrolment | MienError]:
        for outcome in attempt_each(lambda name: self.enroll(name, *people[name]), people):
            if isinstance(outcome, ServerError | AccessError):  # the rest would fare no better
                raise outcome
            yield outcome

    def verify(self, first: Photo, second: Photo) -> Verdict:
        photos = {"first": encode_photo(first), "second": encode_photo(second)}
        request = verification_pb2.CompareRequest(**photos)
        return decode_verdict(self._ask(self._gallery.Compare, request))

    def verify_person(self, name: str, photo: Photo) -> Verdict:
        request = verification_pb2.CheckPersonRequest(
            name=clean_name(name), photo=encode_photo(photo)
        )
        return decode_verdict(self._ask(self._gallery.CheckPerson, request))

    def knows_anyone(self) -> bool:
        return self._ask(self._gallery.DescribeGallery, Empty()).photos > 0

    def people(self) -> list[Person]:
        with calling(self.server):
            pages = self._gallery.ListPeople(Empty())
            return [decode_person(each) for page in pages for each in page.people]

    def find_people(
        self, text: str = "", *, after: str = "", limit: int = USUAL_PAGE, covers: bool = False
    ) -> Page:
        request = verification_pb2.FindPeopleRequest(
            text=text.strip() and clean_name(text),
            after=after and clean_name(after),
            limit=checked_limit(limit),
            covers=covers,
        )
        return decode_page(self._ask(self._gallery.FindPeople, request))

    def person(self, name: str) -> Record:
        request = verification_pb2.GetPersonRequest(name=clean_name(name))
        return decode_record(self._ask(self._gallery.GetPerson, request))

    def rename(self, name: str, new_name: str) -> None:
        names = {"name": clean_name(name), "new_name": clean_name(new_name)}
        self._ask(self._gallery.RenamePerson, verification_pb2.RenamePersonRequest(**names))

    def forget(self, *names: str) -> None:
        request = verification_pb2.ForgetPeopleRequest(names=map(clean_name, names))
        with calling(self.server):
            self._gallery.ForgetPeople(request)

    def remove_photo(self, name: str, photo: str) -> None:
        request = verification_pb2.RemovePhotoRequest(name=clean_name(name), photo=as_text(photo))
        with calling(self.server):
            self._gallery.RemovePhoto(request)

    def add_camera(self, name: str, address: str, *, expression: bool = False) -> CameraState:
        """Have the stack watch an RTSP or HTTP camera, from now on and across restarts."""
        text = as_text(address, limit=2**16)
        request = gateway_pb2.AddCameraRequest(
            name=clean_name(name), address=text, expression=expression
        )
        return decode_camera(self._ask(self._gateway.AddCamera, request))

    def cameras(self) -> list[CameraState]:
        return list(map(decode_camera, self._ask(self._gateway.ListCameras, Empty()).cameras))

    def remove_camera(self, name: str) -> None:
        self._ask(self._gateway.RemoveCamera, gateway_pb2.CameraRequest(name=clean_name(name)))

    def preview(self, camera: str) -> Preview:
        """A camera's latest picture, with that very frame's result."""
        request = gateway_pb2.CameraRequest(name=clean_name(camera))
        return decode_preview(self._ask(self._gateway.PreviewCamera, request))

    def latest_events(self, limit: int = USUAL_PAGE) -> list[Event]:
        """The newest of all cameras, oldest first."""
        request = gateway_pb2.LatestEventsRequest(limit=checked_limit(limit))
        return list(decode_events(self._ask(self._gateway.LatestEvents, request)))

    def watch(self, camera: str) -> Generator[Result, None, None]:
        """A camera's results from now on. A reader that falls behind skips some."""
        request = gateway_pb2.CameraRequest(name=clean_name(camera))
        for message in self._lasting(self._gateway.WatchCamera, request):
            yield from (decode_result(each, each.source) for each in message.results)

    def events(self, *cameras: str, after: int | None = None) -> Generator[Event, None, None]:
        """The events of these cameras or of all, once each and in order, through any restart.

        `after` is an earlier event's `cursor`, or 0 for the oldest that is kept. By default they
        start when the first is asked for.
        """
        if after is not None and not 0 <= after < 2**63:
            raise SettingsError(f"there is no cursor {after}")
        request = gateway_pb2.SubscribeRequest(after=after, cameras=map(clean_name, cameras))
        for message in self._lasting(self._gateway.Subscribe, request):
            request.after = message.cursor
            yield from decode_events(message)

    def close(self) -> None:
        """Also ends `watch` and `events`, from any thread."""
        self._closed = True
        self._channel.close()

    def _analyst(self, expression: bool) -> RemoteAnalyst:
        return RemoteAnalyst(self._channel, self.server, self._timeout, expression=expression)

    def _export(self, file: IO[bytes]) -> int:
        people = 0
        with calling(self.server):
            for chunk in self._gallery.ExportPeople(Empty()):
                file.write(chunk.data)
                people = chunk.people
        return people

    def _import(self, file: IO[bytes], label: str) -> int:
        with Outbox(chunks_of(file, label)) as chunks, calling(self.server):
            return self._gallery.ImportPeople(chunks).photos

    def _ask(self, method: Callable[[Any, float], T], request: object) -> T:
        with calling(self.server):
            return method(request, self._timeout)

    def _lasting(self, method: Callable[[Any], Iterator[T]], request: object) -> Iterator[T]:
        """A long stream, asked for again whenever it breaks, if it has once worked."""
        pauses, has_worked, is_broken = Backoff(LONGEST_RETRY_SECONDS), False, False
        while not self._closed:
            try:
                with calling(self.server):
                    for message in method(request):
                        has_worked, is_broken = True, False
                        pauses.reset()
                        yield message
                return
            except UnavailableError as error:
                if not (has_worked or self._closed):
                    raise
                if not (is_broken or self._closed):
                    log.warning("%s; reconnecting", error)
                is_broken = True
                time.sleep(pauses.next())
