"""Where each stranger is best seen, so that they can be enrolled."""

from typing import TypedDict

from mien.core.results import Result, Status
from mien.verification.subject import REFERENCE_QUALITY

MOST_OFFERED = 48


class Sight(TypedDict):
    frame: int
    time: float
    box: tuple[float, float, float, float]
    quality: float


class Strangers:
    """One for each track that never had a name, or for each such face of a photo."""

    def __init__(self) -> None:
        self._best: dict[int, Sight] = {}
        self._named: set[int] = set()

    def add(self, result: Result) -> None:
        for number, face in enumerate(result.faces):
            who = number if face.track is None else face.track
            if face.status is Status.KNOWN:
                self._named.add(who)
            elif face.status is Status.STRANGER and face.quality >= self._to_beat(who):
                self._best[who] = Sight(
                    frame=result.frame, time=result.time, box=face.box, quality=face.quality
                )

    def best(self) -> list[Sight]:
        """The clearest, in order of time."""
        sights = [sight for who, sight in self._best.items() if who not in self._named]
        clearest = sorted(sights, key=lambda sight: -sight["quality"])[:MOST_OFFERED]
        return sorted(clearest, key=lambda sight: (sight["time"], sight["box"]))

    def _to_beat(self, who: int) -> float:
        """A face that enrolment would refuse is not offered."""
        return self._best[who]["quality"] if who in self._best else REFERENCE_QUALITY
