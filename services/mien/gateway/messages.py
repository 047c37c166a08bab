"""Cameras and events, to and from their messages."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC

from mien.core.results import Result
from mien.pipeline.events import Event, EventKind
from mien.serving.wire import decode_result, optional
from mien.v1 import gateway_pb2

_KIND_NUMBERS = {kind: gateway_pb2.Event.Kind.Value(f"KIND_{kind.name}") for kind in EventKind}
_KINDS = {number: kind for kind, number in _KIND_NUMBERS.items()}


@dataclass(frozen=True, slots=True)
class CameraState:
    name: str
    address: str
    """Without its secrets."""
    state: str
    """`connecting`, `live` or `retrying`."""
    error: str | None
    received: int
    dropped: int
    expression: bool
    """Whether its faces' expressions are read."""


@dataclass(frozen=True, slots=True)
class Preview:
    jpeg: bytes
    """Shrunk, if the camera's picture is large."""
    width: int
    height: int
    """Of the full-size picture, in whose pixels the result's coordinates are."""
    result: Result


def decode_preview(message: gateway_pb2.Preview) -> Preview:
    result = decode_result(message.result, message.result.source)
    return Preview(message.jpeg, message.width, message.height, result)


def decode_camera(message: gateway_pb2.Camera) -> CameraState:
    state = gateway_pb2.Camera.State.Name(message.state).removeprefix("STATE_").lower()
    counts = message.received, message.dropped
    return CameraState(
        message.name, message.address, state, message.error or None, *counts, message.expression
    )


def encode_event(event: Event) -> gateway_pb2.Event:
    message = gateway_pb2.Event(
        cursor=event.cursor,
        kind=_KIND_NUMBERS[event.kind],
        camera=event.camera,
        run=event.run,
        track=event.track,
        person=event.person,
        similarity=event.similarity,
        expression=event.expression,
    )
    message.at.FromDatetime(event.at)
    return message


def decode_events(message: gateway_pb2.Events) -> Iterator[Event]:
    """Kinds that only a later server knows are left out."""
    for each in message.events:
        if kind := _KINDS.get(each.kind):
            named = optional(each, "person"), optional(each, "similarity")
            at, label = each.at.ToDatetime(UTC), optional(each, "expression")
            yield Event(kind, each.camera, each.run, each.track, at, *named, each.cursor, label)
