"""An agent's one conversation with the gateway: events go up, and the gallery comes down."""

import logging
import math
import socket
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from prometheus_client import Gauge

from mien.core.errors import MienError, ServerError
from mien.edge.gallery_copy import GalleryCopy
from mien.edge.spool import Spool
from mien.gateway.messages import encode_event
from mien.pipeline.events import Event
from mien.serving.channels import open_channel
from mien.serving.chores import Chore
from mien.serving.settings import Credentials
from mien.serving.status import calling
from mien.store.database import Database
from mien.v1.edge_pb2 import SyncRequest, SyncResponse
from mien.v1.edge_pb2_grpc import EdgeStub
from mien.verification.names import clean_name

log = logging.getLogger(__name__)

SYNC_SECONDS, LONGEST_RETRY_SECONDS = 1, 4
PATIENT_SECONDS = 120  # a page of vectors is some megabytes, and a board's line may be thin
HASTY_SECONDS = 3
WATCHING_SECONDS = 3
NO_COPY = (
    "nobody can be named until %s answers, since there is no copy of its gallery for this "
    "embedder. Check the address, which begins with grpcs:// only if the stack has TLS"
)
OTHER_GALLERY = "%s has another gallery than before, so the %d waiting events lose their names"

LINKED = Gauge("mien_edge_linked", "Whether the last call to the gateway was answered.")
BACKLOG = Gauge("mien_edge_backlog", "Events in the spool.")


@dataclass(frozen=True)
class Upstream:
    server: str
    name: str | None = None
    """The agent's, which its events carry as their camera's. By default, the host's."""
    credentials: Credentials = field(default_factory=Credentials)


class Link:
    def __init__(self, upstream: Upstream, copy: GalleryCopy, database: Database) -> None:
        self._name = clean_name(upstream.name or socket.gethostname())
        self._server = upstream.server
        self._channel = open_channel(upstream.server, upstream.credentials)
        self._stub = EdgeStub(self._channel)
        self._copy = copy
        self.last_frame = -math.inf
        """When a frame was last answered, by the monotonic clock."""
        self._is_linked = False
        self._chore: Chore | None = None
        self._spool = Spool(database, lambda: self._chore.wake() if self._chore else None)

    def start(self) -> None:
        """Catch up before anyone is named. A refusal is fatal only if there is no copy to go on."""
        has_copy = self._copy.position().last_photo > 0
        try:
            self._sync(HASTY_SECONDS if has_copy else PATIENT_SECONDS, whole_spool=False)
        except MienError as error:
            if not (has_copy or isinstance(error, ServerError)):
                raise
            if not has_copy:
                log.warning(NO_COPY, self._server)
        self._chore = Chore("working offline", self._sync, SYNC_SECONDS, LONGEST_RETRY_SECONDS)

    def report(self, events: Iterable[Event]) -> None:
        self._spool.record(events)

    def close(self) -> None:
        """What cannot be delivered quickly stays in the spool for the next run."""
        self._spool.close()
        self.last_frame = -math.inf
        if self._chore and self._chore.close():
            with suppress(MienError):
                self._sync(HASTY_SECONDS)
        self._channel.close()

    def _sync(self, timeout: float = PATIENT_SECONDS, *, whole_spool: bool = True) -> None:
        while True:
            events, more_events = self._spool.oldest()
            BACKLOG.set(len(events) + more_events)
            request = SyncRequest(
                agent=self._name,
                position=self._copy.position(),
                events=map(encode_event, events),
                backlog=more_events,
                watching=time.monotonic() - self.last_frame < WATCHING_SECONDS,
            )
            answer = self._call(request, timeout)
            if events and answer.changes.start_over and request.position.identity:
                log.warning(OTHER_GALLERY, self._server, len(events) + more_events)
            if events and answer.events_stored:
                self._spool.confirm(events[-1])
            if answer.changes.position != request.position:
                self._copy.apply(answer.changes)
            is_spool_due = whole_spool and (more_events or not answer.events_stored)
            if not (answer.changes.more or is_spool_due):
                return

    def _call(self, request: SyncRequest, timeout: float) -> SyncResponse:
        was_linked, self._is_linked = self._is_linked, False
        try:
            with calling(self._server):
                answer: SyncResponse = self._stub.Sync(request, timeout)
            self._is_linked = True
        finally:
            LINKED.set(self._is_linked)
        if not was_linked:
            log.info("Linked to %s as %s", self._server, self._name)
        return answer
