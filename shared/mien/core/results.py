"""What Mien answers."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, NamedTuple

from mien.core.expressions import Expression
from mien.core.faces import Faces


class Status(StrEnum):
    KNOWN = "known"
    STRANGER = "stranger"
    UNDECIDED = "undecided"
    """No crop has been good enough yet, or two enrolled people fit equally well."""


@dataclass(frozen=True, slots=True)
class Match:
    """The gallery's answer for one embedding."""

    status: Status
    person: str | None = None
    similarity: float | None = None
    """The cosine to the nearest enrolled face."""
    threshold: float | None = None

    @property
    def is_close_call(self) -> bool:
        """Whether it is near enough to the threshold to be worth a steadier embedding."""
        if self.similarity is None or self.threshold is None:
            return False
        return abs(self.similarity - self.threshold) < 0.05


UNDECIDED = Match(Status.UNDECIDED)


class Pose(NamedTuple):
    """Degrees: positive towards the picture's right, upwards, and clockwise."""

    yaw: float
    pitch: float
    roll: float


@dataclass(frozen=True, slots=True)
class Face:
    """One face in one frame. Coordinates are pixels of the upright, full-size picture."""

    box: tuple[float, float, float, float]
    score: float
    landmarks: tuple[tuple[float, float], ...]
    quality: float
    pose: Pose
    track: int | None = None
    """The same from frame to frame of a video. None in a photo."""
    status: Status = Status.UNDECIDED
    person: str | None = None
    similarity: float | None = None
    expression: Expression | None = None
    """None unless it was asked for, and the face is clear enough to judge."""

    def named(self, match: Match, track: int | None = None) -> "Face":
        similarity = None if match.similarity is None else round(match.similarity, 3)
        return replace(
            self, track=track, status=match.status, person=match.person, similarity=similarity
        )

    def to_dict(self) -> dict[str, Any]:
        fields = {name: getattr(self, name) for name in self.__slots__}
        expression = self.expression and self.expression.to_dict()
        return fields | {"pose": self.pose._asdict(), "expression": expression}


def describe(faces: Faces, expressions: Sequence[Expression | None] = ()) -> list[Face]:
    """A batch as plain values, as yet unnamed, with no more digits than mean something."""
    if not len(faces):
        return []
    columns = zip(
        (faces.boxes, faces.scores, faces.landmarks, faces.qualities, faces.poses),
        (1, 3, 1, 3, 1),
        strict=True,
    )
    rounded = (column.astype(float).round(digits).tolist() for column, digits in columns)
    rows = zip(*rounded, strict=True)
    seen = expressions or [None] * len(faces)
    return [
        Face(tuple(box), score, tuple(map(tuple, landmarks)), quality, Pose(*pose), expression=look)
        for (box, score, landmarks, quality, pose), look in zip(rows, seen, strict=True)
    ]


@dataclass(frozen=True, slots=True)
class Result:
    """The faces of one photo or frame, from left to right."""

    source: str
    frame: int
    time: float
    faces: tuple[Face, ...]

    @property
    def names(self) -> list[str]:
        return [face.person for face in self.faces if face.person is not None]

    def to_json(self) -> str:
        """One line of JSON Lines, without its newline."""
        faces = [face.to_dict() for face in self.faces]
        time = round(self.time, 3)
        return json.dumps(
            {"source": self.source, "frame": self.frame, "time": time, "faces": faces}
        )


@dataclass(frozen=True, slots=True)
class Verdict:
    """The answer to a one-to-one check."""

    same: bool
    similarity: float
    threshold: float
