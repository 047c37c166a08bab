"""What a run learns from, once its faces are found and framed."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from mien.core.arrays import Pixels
from mien.evaluation.expression_faces import LabelledFaces

TARGET = "target"


@dataclass(frozen=True)
class Material:
    description: str
    faces: LabelledFaces
    target: Pixels | None = None
    """Grey crops without labels."""

    @staticmethod
    def of(description: str, columns: Mapping[str, Any]) -> "Material":
        labelled = {name: rows for name, rows in columns.items() if name != TARGET}
        return Material(description, LabelledFaces(**labelled), columns.get(TARGET))


def described(name: str, faces: int) -> str:
    return f"{name}, {faces:,} faces"
