"""The gateway's side of the link to edge agents."""

import io
from collections.abc import Iterator
from dataclasses import replace

from prometheus_client import Gauge

from mien.core.errors import RequestError
from mien.gateway.camera_list import MAX_CAMERAS
from mien.gateway.event_log import EventLog
from mien.gateway.event_writer import PAGE
from mien.gateway.messages import decode_events
from mien.pipeline.events import Event
from mien.serving.calls import Call
from mien.serving.transfers import pieces_of
from mien.shelf.models import ModelShelf
from mien.store.database import Database
from mien.store.schema import LARGEST_ID
from mien.v1.edge_pb2 import SyncRequest, SyncResponse
from mien.v1.gateway_pb2 import Events
from mien.v1.media_pb2 import Chunk
from mien.v1.models_pb2 import ModelName
from mien.verification.changes import alters_names, changes_since
from mien.verification.names import clean_name

LAST_SEEN = Gauge("mien_agent_seen_timestamp_seconds", "When an agent last called.", ["agent"])
BACKLOG = Gauge("mien_agent_backlog", "Events that it then still held.", ["agent"])
WATCHING = Gauge("mien_agent_watching", "Whether its frames were then being answered.", ["agent"])


class EdgeService:
    def __init__(self, database: Database, log: EventLog, agents: set[str]) -> None:
        """`agents` gets the names of those that call."""
        self._database = database
        self._log = log
        self._agents = agents

    def sync(self, request: SyncRequest, call: Call) -> SyncResponse:
        agent, copy = clean_name(request.agent), request.position
        if max(copy.revision, copy.last_photo, copy.last_erasure) > LARGEST_ID:
            raise RequestError("`position` is not one that the gateway gave")
        events = [replace(event, camera=agent) for event in _events_in(request)]
        with self._database.reading() as connection:
            changes = changes_since(connection, copy)
        if (are_current := not alters_names(changes)) and events:
            self._log.store(events)
        self._show(agent, request)
        return SyncResponse(events_stored=are_current, changes=changes)

    def fetch_model(self, request: ModelName, call: Call) -> Iterator[Chunk]:
        model = ModelShelf(self._database).stored(request.name)
        return (Chunk(data=piece) for piece in pieces_of(io.BytesIO(model.onnx)))

    def _show(self, agent: str, request: SyncRequest) -> None:
        """A board is often out of Prometheus's reach, so the gateway speaks for it."""
        if agent in self._agents or len(self._agents) < MAX_CAMERAS:
            self._agents.add(agent)
            LAST_SEEN.labels(agent).set_to_current_time()
            BACKLOG.labels(agent).set(request.backlog)
            WATCHING.labels(agent).set(request.watching)


def _events_in(request: SyncRequest) -> list[Event]:
    if len(request.events) > PAGE:
        raise RequestError(f"a call may have up to {PAGE} events")
    for event in request.events:
        words = event.run + event.expression
        if event.track > LARGEST_ID or len(words) > 200 or not words.isprintable():
            raise RequestError("an event's `run`, `track` or `expression` is out of range")
    try:
        return list(decode_events(Events(events=request.events)))
    except ValueError:
        raise RequestError("an event's `at` is not a time") from None
