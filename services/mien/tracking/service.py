"""Tracking over gRPC: for a caller, or as the owner of a session's tracks."""

import math
from collections.abc import Iterator

import numpy as np
from google.protobuf.empty_pb2 import Empty

from mien.bus import links
from mien.bus.connection import Bus
from mien.core import geometry
from mien.core.errors import RequestError
from mien.core.faces import Faces
from mien.core.stages import NewTracker
from mien.serving import wire
from mien.serving.calls import Call
from mien.serving.streams import peek
from mien.v1.bus_pb2 import Parcel, RelayRequest
from mien.v1.detection_pb2 import Sighting
from mien.v1.tracking_pb2 import Tracks

MAX_FACES = 2000


class TrackingService:
    def __init__(self, new_tracker: NewTracker) -> None:
        self._new_tracker = new_tracker

    def track(self, sightings: Iterator[Sighting], call: Call) -> Iterator[Tracks]:
        first, sightings = peek(sightings)
        tracker, time = self._new_tracker(first.live), -math.inf
        for sighting in map(wire.decode_sighting, sightings):
            time = wire.check_time(sighting.time, time)
            _check_faces(sighting.faces)
            yield wire.encode_tracks(tracker.update(sighting))


class TrackingOwner:
    def __init__(self, new_tracker: NewTracker, bus: Bus) -> None:
        self._new_tracker = new_tracker
        self._bus = bus

    def relay(self, request: RelayRequest, call: Call) -> Empty:
        incoming, outgoing = (links.Link(self._bus, request.session, name) for name in links.NAMES)
        outgoing.send(self._with_tracks(incoming.receive()))
        return Empty()

    def _with_tracks(self, parcels: Iterator[Parcel]) -> Iterator[Parcel]:
        tracker = None
        for parcel in parcels:
            for message in parcel.sightings:
                tracker = tracker or self._new_tracker(message.live)
                tracked = tracker.update(wire.decode_sighting(message))
                parcel.tracks.append(wire.encode_tracks(tracked))
            yield parcel


def _check_faces(faces: Faces) -> None:
    if len(faces) > MAX_FACES:
        raise RequestError(f"a frame may have up to {MAX_FACES:,} faces")
    sound_boxes = abs(faces.boxes) < wire.LARGEST_NUMBER, geometry.extents(faces.boxes) >= 0
    if not all(map(np.all, (*sound_boxes, faces.merits >= 0, faces.merits <= 1))):
        raise RequestError("a box must be left, top, right and bottom, and a merit from 0 to 1")
