"""From a camera's results, frame by frame, to the few things that happened."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum

from mien.core.results import Result

ABSENT_SECONDS = 1.5  # as long as the tracker waits for a face


class EventKind(StrEnum):
    TRACK_STARTED = "track_started"
    PERSON_NAMED = "person_named"
    TRACK_ENDED = "track_ended"
    EXPRESSION_CHANGED = "expression_changed"


@dataclass(frozen=True, slots=True)
class Event:
    kind: EventKind
    camera: str
    run: str
    """One unbroken connection to the camera. Track numbers start again with each."""
    track: int
    at: datetime
    person: str | None = None
    similarity: float | None = None
    cursor: int = 0
    """Its place among all stored events."""
    expression: str | None = None


@dataclass(slots=True)
class _InView:
    last_seen: datetime
    last_time: float = 0
    """By the frames' own clock, which setting the machine's does not move."""
    person: str | None = None
    expression: str | None = None


class EventFinder:
    """For one run of one camera. A name that is withheld during a recheck is not told again."""

    def __init__(self, camera: str, run: str) -> None:
        self._origin = camera, run
        self._tracks: dict[int, _InView] = {}

    def update(self, result: Result, epoch: float) -> Iterator[Event]:
        """`epoch` is the Unix time from which the frames' times count."""
        at = datetime.fromtimestamp(epoch + result.time, UTC)
        for track, seen in list(self._tracks.items()):
            if result.time - seen.last_time > ABSENT_SECONDS:
                yield self._end(track)
        for face in result.faces:
            track = face.track or 0
            if track not in self._tracks:
                yield Event(EventKind.TRACK_STARTED, *self._origin, track, at)
            seen = self._tracks.setdefault(track, _InView(at))
            seen.last_seen, seen.last_time = at, result.time
            if face.person not in (None, seen.person):
                seen.person = face.person
                yield Event(
                    EventKind.PERSON_NAMED, *self._origin, track, at, face.person, face.similarity
                )
            if face.expression and (label := face.expression.label) != seen.expression:
                seen.expression = label
                kind = EventKind.EXPRESSION_CHANGED
                yield Event(kind, *self._origin, track, at, face.person, expression=label)

    def finish(self) -> list[Event]:
        return [self._end(track) for track in list(self._tracks)]

    def _end(self, track: int) -> Event:
        seen = self._tracks.pop(track)
        return Event(EventKind.TRACK_ENDED, *self._origin, track, seen.last_seen, seen.person)
