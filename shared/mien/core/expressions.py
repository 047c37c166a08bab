"""How a face looks, which is not what its owner feels."""

from dataclasses import dataclass

from mien.core.arrays import Floats

LABELS = ("angry", "disgust", "fear", "happy", "sad", "surprise", "neutral")
"""In FER2013's order, which is that of every array of seven."""


@dataclass(frozen=True, slots=True)
class Expression:
    label: str
    probabilities: tuple[float, ...]
    """In the order of `LABELS`."""

    @staticmethod
    def of(probabilities: Floats, label: int | None = None) -> "Expression":
        """By default, with the likeliest label."""
        chosen = int(probabilities.argmax()) if label is None else label
        return Expression(LABELS[chosen], tuple(probabilities.astype(float).round(3).tolist()))

    @property
    def score(self) -> float:
        """The probability of the label."""
        return self.probabilities[LABELS.index(self.label)]

    def to_dict(self) -> dict[str, object]:
        probabilities = dict(zip(LABELS, self.probabilities, strict=True))
        return {"label": self.label, "score": self.score, "probabilities": probabilities}
