"""The ways in which expression sets spell their labels and their splits."""

from mien.core.expressions import LABELS
from mien.evaluation.splits import Split

CONTEMPT = -1
"""Some sets have this eighth class. Its faces are left out."""

_OTHER_SPELLINGS = {
    "angry": "anger an",
    "disgust": "disgusted disgusting di",
    "fear": "fearful afraid scared fe",
    "happy": "happiness joy ha",
    "sad": "sadness sa",
    "surprise": "surprised su",
    "neutral": "neutrality ne",
}
_LABELS = {
    spelling: number
    for number, label in enumerate(LABELS)
    for spelling in (label, *_OTHER_SPELLINGS[label].split())
} | {"contempt": CONTEMPT}
_SPLITS = {
    spelling: split
    for split, spellings in zip(
        Split,
        ("train training", "val valid validation dev publictest", "test testing privatetest"),
        strict=True,
    )
    for spelling in spellings.split()
}


def label_named(text: str) -> int | None:
    return _LABELS.get(_letters(text))


def split_named(text: str) -> Split | None:
    return _SPLITS.get(_letters(text))


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text)).lower()
