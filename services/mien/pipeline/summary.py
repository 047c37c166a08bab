"""Who appeared, from when to when."""

from collections import Counter, deque
from dataclasses import dataclass, field

from mien.core.results import Result, Status

BRIDGED_SECONDS = 1.0  # a shorter absence does not end an appearance
MAX_SPANS = 10_000  # a camera may run for years


@dataclass(slots=True)
class Appearance:
    """One person in one source."""

    person: str | None
    """None stands for all strangers."""
    source: str
    frames: int = 0
    best_similarity: float | None = None
    spans: deque[tuple[float, float]] = field(default_factory=lambda: deque(maxlen=MAX_SPANS))
    """The first and last time of each stretch in view; the latest, if there are very many."""
    expressions: deque[tuple[float, float, str]] = field(
        default_factory=lambda: deque(maxlen=MAX_SPANS)
    )
    """The same for each stretch of one expression, with its label. Strangers have none."""
    expression_frames: Counter[str] = field(default_factory=Counter)

    def note_expression(self, time: float, label: str) -> None:
        self.expression_frames[label] += 1
        start = time
        if self.expressions and 0 <= time - self.expressions[-1][1] <= BRIDGED_SECONDS:
            began, _, before = self.expressions.pop()
            if before == label:
                start = began
            else:
                self.expressions.append((began, time, before))
        self.expressions.append((start, time, label))


class Summary:
    def __init__(self) -> None:
        self._appearances: dict[tuple[str, str | None], Appearance] = {}

    @property
    def appearances(self) -> list[Appearance]:
        """In the order in which they began."""
        return list(self._appearances.values())

    def add(self, result: Result) -> None:
        decided = [face for face in result.faces if face.status is not Status.UNDECIDED]
        for person, face in {face.person: face for face in decided}.items():
            key = result.source, person
            if key not in self._appearances:
                self._appearances[key] = Appearance(person, result.source)
            seen = self._appearances[key]
            seen.frames += 1
            if person is not None:
                seen.best_similarity = max(seen.best_similarity or 0, face.similarity or 0)
                if face.expression:
                    seen.note_expression(result.time, face.expression.label)
            start = result.time
            if seen.spans and 0 <= result.time - seen.spans[-1][1] <= BRIDGED_SECONDS:
                start = seen.spans.pop()[0]
            seen.spans.append((start, result.time))
