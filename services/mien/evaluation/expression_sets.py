"""A set of labelled expressions, split for training, validation and test."""

import logging
import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from mien.core.errors import DatasetError
from mien.evaluation.expression_labels import CONTEMPT
from mien.evaluation.expression_layouts import Example, in_any_layout
from mien.evaluation.splits import Split

log = logging.getLogger(__name__)

_UNRESERVED = None, Split.TRAINING


def read_examples(path: Path) -> list[Example]:
    """A set that is fit to train on."""
    examples = _with_splits(path)
    check_enough(path, [(each.label, each.split) for each in examples])
    return examples


def read_split(path: Path, split: Split) -> list[Example]:
    if examples := [each for each in _with_splits(path) if each.split is split]:
        return examples
    raise DatasetError(f"{path}: no labelled faces in its {split.name.lower()} split")


def check_enough(name: object, examples: Sequence[tuple[int, Split | None]]) -> None:
    """Takes each example's label and split."""
    taught = {label for label, split in examples if split is Split.TRAINING}
    counts = Counter(split for _, split in examples)
    if len(taught) < 2 or any(counts[split] < 2 for split in Split):
        raise DatasetError(
            f"{name}: {len(examples):,} labelled faces are too few; it takes two expressions or "
            "more for training, and some faces for each of validation and test"
        )


def _with_splits(path: Path) -> list[Example]:
    """A split that the set lacks is a tenth of its training subjects."""
    examples = [each for each in in_any_layout(path) if each.label != CONTEMPT]
    held_out = _held_out(examples)
    if made := " or ".join(split.name.lower() for split in sorted(set(held_out.values()))):
        log.info("%s has no %s split, so some of its training faces are held out", path, made)
    return [
        replace(each, split=held_out.get(each.subject, Split.TRAINING))
        if each.split in _UNRESERVED
        else each
        for each in examples
    ]


def _held_out(examples: list[Example]) -> dict[str, Split]:
    """The subjects that make up each split that the set lacks."""
    present = {Split.TRAINING, *(each.split for each in examples)}
    subjects = sorted({each.subject for each in examples if each.split in _UNRESERVED})
    random.Random(0).shuffle(subjects)
    missing = (split for split in Split if split not in present)
    return {who: split for at, split in enumerate(missing) for who in subjects[at::10]}
