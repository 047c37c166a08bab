"""Labelled expressions on disk, in the layouts in which they are published."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from mien.core.errors import DatasetError
from mien.core.expressions import LABELS
from mien.evaluation.expression_labels import label_named, split_named
from mien.evaluation.splits import Split
from mien.evaluation.tables import reading, reading_headed, whole
from mien.media.photos import PHOTO_SUFFIXES, Photo
from mien.media.sources import files_below, visible_entries

NO_VOTES = (0.0,) * len(LABELS)
FER_SIDE = 48
RAF_LABELS = "surprise", "fear", "disgust", "happy", "sad", "angry", "neutral"  # from 1
CK_LABELS = "neutral", "angry", "contempt", "disgust", "fear", "happy", "sad", "surprise"
CK_PEAK_FRAMES = 3
_CK_NAME = re.compile(r"(s\d{3})_\d{3}_\d{8}", re.IGNORECASE)
_JAFFE_NAME = re.compile(r"([a-z]{2})\.([a-z]{2})\d\.\d+", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Example:
    photo: Photo
    label: int
    split: Split | None = None
    subject: str = ""
    """Examples that share one stay in one split."""
    votes: tuple[float, ...] = NO_VOTES
    """FER+'s, where they are at hand."""

    def __post_init__(self) -> None:
        if len(self.votes) != len(LABELS) or not all(0 <= each < 1e9 for each in self.votes):
            raise ValueError("`votes` must be a count for each of the seven labels")


def in_any_layout(path: Path) -> Iterator[Example]:
    if path.is_file():
        return _fer2013(path)
    if table := _entry(path, "fer2013.csv"):
        return _fer2013(table)
    if labels := _entry(path, "EmoLabel"):
        return _raf_db(path, labels)
    if (labels := _entry(path, "Emotion")) and (images := _entry(path, "cohn-kanade-images")):
        return _ck_plus(labels, images)
    if jaffe := list(_jaffe(path)):
        return iter(jaffe)
    return _class_folders(path, None)


def _entry(folder: Path, name: str) -> Path | None:
    return next((e for e in visible_entries(folder) if e.name.lower() == name.lower()), None)


def _class_folders(root: Path, split: Split | None) -> Iterator[Example]:
    for folder in filter(Path.is_dir, visible_entries(root)):
        if (label := label_named(folder.name)) is not None:
            for photo in files_below(folder, PHOTO_SUFFIXES):
                named = _CK_NAME.fullmatch(photo.stem) or _JAFFE_NAME.fullmatch(photo.stem)
                subject = named[1].upper() if named else photo.relative_to(root).as_posix()
                yield Example(photo, label, split, subject)
        elif split is None and (inner := split_named(folder.name)) is not None:
            yield from _class_folders(folder, inner)
        else:  # a number too, since sets count the classes in different orders
            raise DatasetError(f"{folder}: a class's folder is named one of {', '.join(LABELS)}")


def _fer2013(path: Path) -> Iterator[Example]:
    examples: list[Example] = []
    expected = "emotion (0 to 6, or its name), 2,304 pixels from 0 to 255, Usage"
    with reading_headed(path, {"emotion", "pixels"}, expected) as rows:
        for row in rows:
            usage = row.get("usage")
            split = None if usage is None else split_named(usage)
            pixels = np.array(row["pixels"].split(), np.uint8).reshape(FER_SIDE, FER_SIDE)
            if (label := label_named(row["emotion"])) is None:
                label = range(len(LABELS))[whole(row["emotion"])]
            if usage is not None and split is None:
                raise ValueError("not a split")
            examples.append(Example(pixels, label, split, str(len(examples))))
    votes = _entry(path.parent, "fer2013new.csv")
    return _with_votes(examples, votes) if votes else iter(examples)


def _with_votes(examples: list[Example], path: Path) -> Iterator[Example]:
    with reading_headed(path, {"usage"}, "FER+'s votes, in the rows of fer2013.csv") as rows:
        for example, row in zip(examples, rows, strict=True):
            if split_named(row["usage"]) != example.split:
                raise ValueError("the rows are in another order")
            counts = {label_named(name.removeprefix("votes_")): text for name, text in row.items()}
            yield replace(example, votes=tuple(float(counts[at]) for at in range(len(LABELS))))


def _raf_db(root: Path, labels: Path) -> Iterator[Example]:
    """The original photo where it is there, since Mien aligns in its own way."""
    photos = {each.stem: each for each in files_below(root, PHOTO_SUFFIXES)}
    with reading(labels / "list_patition_label.txt", "a photo that is here, and 1 to 7") as rows:
        for name, number in rows:
            stem = Path(name).stem
            label = LABELS.index(dict(enumerate(RAF_LABELS, 1))[whole(number)])
            photo = photos.get(stem) or photos[f"{stem}_aligned"]
            yield Example(photo, label, split_named(stem), stem)


def _ck_plus(labels: Path, images: Path) -> Iterator[Example]:
    """A sequence starts neutral, and ends at the peak of its expression."""
    for path in files_below(labels, {".txt"}):
        sequence = path.parent.relative_to(labels)
        frames = list(files_below(images / sequence, PHOTO_SUFFIXES))
        with reading(path, "an expression from 0 to 7") as rows:
            peak = label_named(CK_LABELS[whole(next(rows)[0])])
            assert peak is not None
        for frame in frames[:1]:
            yield Example(frame, LABELS.index("neutral"), subject=sequence.parts[0])
        for frame in frames[1:][-CK_PEAK_FRAMES:]:
            yield Example(frame, peak, subject=sequence.parts[0])


def _jaffe(folder: Path) -> Iterator[Example]:
    for photo in visible_entries(folder):
        named = _JAFFE_NAME.fullmatch(photo.stem)
        if named and (label := label_named(named[2])) is not None:
            yield Example(photo, label, subject=named[1].upper())
