"""Faces, tracks and results, to and from their messages. Nothing is lost either way."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
from google.protobuf.message import Message

from mien.core.arrays import Floats, Pixels
from mien.core.errors import ModelError, RequestError
from mien.core.expressions import Expression
from mien.core.faces import CROP_SIDE, NO_FACES, Faces, Sighting, TrackedFrame
from mien.core.results import Face, Pose, Result, Status
from mien.serving.status import as_text
from mien.v1 import detection_pb2, results_pb2, tracking_pb2

CROP_SHAPE = CROP_SIDE, CROP_SIDE, 3
CROP_BYTES = math.prod(CROP_SHAPE)
MAX_CROPS = 256
LARGEST_NUMBER = 1e9
_COLUMNS = {"boxes": (4,), "scores": (), "landmarks": (5, 2), "poses": (3,), "merits": (4,)}

STATUS_NUMBERS = {status: results_pb2.Status.Value(f"STATUS_{status.name}") for status in Status}
STATUSES = {number: status for status, number in STATUS_NUMBERS.items()}


def optional(message: Message, field: str) -> Any:
    return getattr(message, field) if message.HasField(field) else None


def check_model(asked: str, served: str) -> None:
    if asked and asked != served:
        raise ModelError(f"the model here is {served}, not {asked}; their vectors do not compare")


def check_time(time: float, before: float) -> float:
    if not before < time < LARGEST_NUMBER:
        raise RequestError("`time` must be in seconds, and grow from each frame to the next")
    return time


def decode_crops(crops: Sequence[bytes]) -> Pixels:
    crops = list(crops)
    if any(len(crop) != CROP_BYTES for crop in crops):
        raise RequestError(f"a crop must be {CROP_SIDE}x{CROP_SIDE} RGB: {CROP_BYTES:,} bytes")
    return np.frombuffer(b"".join(crops), np.uint8).reshape(-1, *CROP_SHAPE)


def requested_crops(crops: Sequence[bytes]) -> Pixels:
    if len(crops) > MAX_CROPS:
        raise RequestError(f"a call may have up to {MAX_CROPS} crops")
    return decode_crops(crops)


def encode_faces(faces: Faces) -> detection_pb2.Faces:
    if not len(faces):
        return detection_pb2.Faces()
    columns = {name: getattr(faces, name).ravel().tolist() for name in _COLUMNS}
    return detection_pb2.Faces(**columns, crops=[crop.tobytes() for crop in faces.crops])


def decode_faces(message: detection_pb2.Faces) -> Faces:
    if not (count := len(message.scores)):
        return NO_FACES
    columns: dict[str, Floats] = {}
    for name, shape in _COLUMNS.items():
        if len(numbers := getattr(message, name)) != count * math.prod(shape):
            raise RequestError(f"`{name}` must have {math.prod(shape)} numbers for each face")
        columns[name] = np.array(numbers[:]).reshape(count, *shape)
    if len(message.crops) != count:
        raise RequestError("`crops` must have one crop for each face")
    return Faces(**columns, crops=decode_crops(message.crops))


def encode_sighting(sighting: Sighting, *, live: bool) -> detection_pb2.Sighting:
    return detection_pb2.Sighting(
        frame=sighting.frame,
        time=sighting.time,
        faces=encode_faces(sighting.faces),
        cut=sighting.cut,
        live=live,
    )


def decode_sighting(message: detection_pb2.Sighting) -> Sighting:
    return Sighting(message.frame, message.time, decode_faces(message.faces), message.cut)


def encode_tracks(tracked: TrackedFrame) -> tracking_pb2.Tracks:
    return tracking_pb2.Tracks(
        frame=tracked.frame,
        tracks=tracked.tracks,
        doubted=tracked.doubted,
        sampled=tracked.sampled,
        ended=tracked.ended,
    )


def decode_tracks(seen: detection_pb2.Sighting, tracks: tracking_pb2.Tracks) -> TrackedFrame:
    lists = tracks.tracks[:], tracks.doubted[:], tracks.sampled[:], tracks.ended[:]
    return TrackedFrame(seen.frame, seen.time, decode_faces(seen.faces), *lists)


def encode_result(result: Result) -> results_pb2.Result:
    faces = [
        results_pb2.Face(
            box=face.box,
            score=face.score,
            landmarks=chain.from_iterable(face.landmarks),
            quality=face.quality,
            pose=face.pose,
            track=face.track,
            status=STATUS_NUMBERS[face.status],
            person=face.person,
            similarity=face.similarity,
            expression=_encode_look(face.expression),
        )
        for face in result.faces
    ]
    return results_pb2.Result(
        source=as_text(result.source), frame=result.frame, time=result.time, faces=faces
    )


def encode_results(results: Iterable[Result]) -> results_pb2.Results:
    return results_pb2.Results(results=map(encode_result, results))


def decode_result(message: results_pb2.Result, source: str) -> Result:
    return Result(source, message.frame, message.time, tuple(map(_decode_face, message.faces)))


def decode_results(message: results_pb2.Results, source: str) -> Iterator[Result]:
    return (decode_result(result, source) for result in message.results)


def _decode_face(face: results_pb2.Face) -> Face:
    left, top, right, bottom = face.box
    return Face(
        box=(left, top, right, bottom),
        score=face.score,
        landmarks=tuple(zip(face.landmarks[::2], face.landmarks[1::2], strict=True)),
        quality=face.quality,
        pose=Pose(*face.pose),
        track=optional(face, "track"),
        status=STATUSES[face.status],
        person=optional(face, "person"),
        similarity=optional(face, "similarity"),
        expression=_decode_look(optional(face, "expression")),
    )


def _encode_look(seen: Expression | None) -> results_pb2.Look | None:
    return results_pb2.Look(label=seen.label, probabilities=seen.probabilities) if seen else None


def _decode_look(look: results_pb2.Look | None) -> Expression | None:
    return Expression(look.label, tuple(look.probabilities)) if look else None
