"""One source's run through the stack: an owner in each stage, and the streams between them."""

import secrets
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any

import grpc
from prometheus_client import Counter, Gauge

from mien.bus import links
from mien.bus.connection import Bus
from mien.core.errors import MienError, UnavailableError
from mien.core.faces import TrackedFrame
from mien.core.results import Result
from mien.gateway.remote import RemoteStages
from mien.gateway.replicas import Peer, Rank, Replicas
from mien.serving.calls import Call
from mien.serving.status import error_of
from mien.serving.wire import decode_tracks
from mien.v1.bus_pb2 import FeedRequest, RelayRequest
from mien.v1.bus_pb2_grpc import DetectionOwnerStub, TrackingOwnerStub

SESSIONS = Gauge("mien_sessions", "The videos and cameras in progress.", ["source"])
FRAMES = Counter("mien_frames", "Frames that were given a result.", ["source"])


class Session:
    def __init__(self, bus: Bus, stages: RemoteStages, source: str, call: Call) -> None:
        self.id = secrets.token_hex(8)
        self.owners: list[Peer] = []
        self.epoch = 0.0
        """For a camera, the Unix time from which its results' times count."""
        self._bus = bus
        self._stages = stages
        self._frames = FRAMES.labels(source)
        self._call = call
        self._model = ""
        self._failure: MienError | None = None

    def results(self, label: str, *, live: bool, expression: bool) -> Iterator[Result]:
        naming = self._stages.naming(self._call, expression=expression)
        self._model = naming.embedder.model_id
        return naming.name_tracks(self._tracked(), label, live=live)

    @property
    def is_outdated(self) -> bool:
        """Whether another embedder has been activated since its results began."""
        return self._stages.model != self._model

    def entrust(self, owner: Peer, work: "grpc.Future[Any]") -> None:
        """The session lasts as long as each owner's call, and those as long as the client's."""
        self.owners.append(owner)
        work.add_done_callback(partial(self._on_done, owner))
        self._call.on_end(work.cancel)

    def end(self) -> None:
        with suppress(UnavailableError):  # then the streams are gone already, or will expire
            links.delete(self._bus, self.id)

    def _on_done(self, owner: Peer, work: "grpc.Future[Any]") -> None:
        if isinstance(work, grpc.RpcError) and work.code() is not grpc.StatusCode.OK:
            self._failure = self._failure or error_of(work, owner.label)
            self.end()

    def _tracked(self) -> Iterator[TrackedFrame]:
        try:
            for parcel in links.Link(self._bus, self.id, links.TRACKS).receive():
                self.epoch = parcel.epoch
                self._frames.inc(len(parcel.tracks))
                yield from map(decode_tracks, parcel.sightings, parcel.tracks)
        except UnavailableError as error:
            raise self._failure or error from None


class Sessions:
    def __init__(self, bus: Bus, replicas: Replicas, stages: RemoteStages) -> None:
        self._bus = bus
        self._replicas = replicas
        self._stages = stages
        self._open: set[str] = set()
        for source in ("file", "frames", "camera"):
            SESSIONS.labels(source)
            FRAMES.labels(source)

    @contextmanager
    def open(
        self, source: str, feed: Iterable[FeedRequest], call: Call, rank: Rank = lambda _: ()
    ) -> Iterator[Session]:
        session = Session(self._bus, self._stages, source, call)
        with ExitStack() as stack:
            detection, tracking = (
                stack.enter_context(self._replicas.reserve(service, call, rank))
                for service in ("detection", "tracking")
            )
            links.create(self._bus, session.id)
            stack.callback(session.end)
            self._open.add(session.id)
            stack.callback(self._open.remove, session.id)
            stack.enter_context(SESSIONS.labels(source).track_inprogress())

            feeding = DetectionOwnerStub(detection.channel).Feed.future(
                _addressed(feed, session.id)
            )
            relaying = TrackingOwnerStub(tracking.channel).Relay.future(
                RelayRequest(session=session.id)
            )
            for owner, work in ((detection, feeding), (tracking, relaying)):
                session.entrust(owner, work)
            yield session

    def renew(self) -> None:
        links.renew(self._bus, self._open.copy())


def _addressed(feed: Iterable[FeedRequest], session: str) -> Iterator[FeedRequest]:
    for request in feed:
        request.session = session
        yield request
