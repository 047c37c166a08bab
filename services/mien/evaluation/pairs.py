"""Verification on pairs, in folds: LFW (Huang et al., 2007) and CFP (Sengupta et al., 2016)."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mien.core.arrays import Flags, Floats, Integers
from mien.core.errors import DatasetError
from mien.evaluation.folders import people_folder
from mien.evaluation.report import Plot, Report
from mien.evaluation.subjects import SubjectEmbedder
from mien.evaluation.tables import WITH_TABS, reading, whole

FIRST_UNSEEN_FOLD = 8  # CFP's folds are its people in order, fifty each


class Pair(NamedTuple):
    first: Path
    second: Path
    same: bool
    fold: int


def read_lfw(root: Path) -> dict[str, list[Pair]]:
    people = people_folder(root)

    def photo(name: str, number: str) -> Path:
        return people / name / f"{name}_{whole(number):04}.jpg"

    pairs: list[Pair] = []
    layout = "'FOLDS PAIRS', then that many of 'NAME N N' and of 'NAME N NAME N' in each fold"
    with reading(root / "pairs.txt", layout, WITH_TABS) as rows:
        folds, per_kind = map(whole, next(rows))
        for row in rows:
            same = len(row) == 3
            name, number, other, other_number = (*row[:2], row[0], row[2]) if same else row
            fold = len(pairs) // max(2 * per_kind, 1)
            pairs.append(Pair(photo(name, number), photo(other, other_number), same, fold))
        if len(pairs) != 2 * folds * per_kind:
            raise ValueError("the header counts other pairs")
    return {"lfw": pairs}


def read_cfp(root: Path, *, unseen: bool = False) -> dict[str, list[Pair]]:
    protocol = root / "Protocol"
    views = {}
    for view in "FP":
        with reading(protocol / f"Pair_list_{view}.txt", "'NUMBER PATH'") as rows:
            views[view] = {whole(number): protocol / path for number, path in rows}
    protocols: dict[str, list[Pair]] = {"ff": [], "fp": []}
    for name, pairs in protocols.items():
        first, second = (views[view] for view in name.upper())
        for fold, folder in enumerate(sorted((protocol / "Split" / name.upper()).glob("[0-9]*"))):
            if unseen and fold < FIRST_UNSEEN_FOLD:
                continue
            for kind in ("same", "diff"):
                with reading(folder / f"{kind}.txt", "two numbers from the pair lists") as rows:
                    pairs += [
                        Pair(first[whole(a)], second[whole(b)], kind == "same", fold)
                        for a, b in rows
                    ]
    return protocols


def evaluate_pairs(
    name: str, protocols: Mapping[str, Sequence[Pair]], subjects: SubjectEmbedder
) -> Report:
    for protocol, pairs in protocols.items():
        if len({pair.fold for pair in pairs}) < 2 or len({pair.same for pair in pairs}) < 2:
            raise DatasetError(f"{protocol} needs two folds or more, and pairs of both kinds")
    paths = sorted({path for pairs in protocols.values() for pair in pairs for path in pair[:2]})
    vectors = dict(zip(paths, subjects.embed(paths), strict=True))
    figures: dict[str, float] = {
        "photos": len(paths),
        "photos_without_face": sum(not vector.any() for vector in vectors.values()),
    }
    curves = {}
    for protocol, pairs in protocols.items():
        scores = np.array([vectors[pair.first] @ vectors[pair.second] for pair in pairs])
        same = np.array([pair.same for pair in pairs])
        accuracies = fold_accuracies(scores, same, np.array([pair.fold for pair in pairs]))
        figures[f"{protocol}_accuracy"] = float(accuracies.mean())
        figures[f"{protocol}_deviation"] = float(accuracies.std())
        ranked = same[np.argsort(-scores)]
        curves[protocol] = (~ranked).cumsum() / (~same).sum(), ranked.cumsum() / same.sum()
    roc = Plot("roc", "false accept rate", "true accept rate", curves, log_x=True)
    return Report(name, figures, [roc])


def fold_accuracies(scores: Floats, same: Flags, folds: Integers) -> Floats:
    """Each fold's accuracy, at the threshold that is best on the other folds."""
    thresholds = np.linspace(-1, 1, 801)
    right = (scores >= thresholds[:, None]) == same
    accuracies = []
    for fold in np.unique(folds):
        elsewhere = right[:, folds != fold].sum(axis=1)
        best = np.flatnonzero(elsewhere == elsewhere.max())
        accuracies.append(right[best[len(best) // 2], folds == fold].mean())
    return np.array(accuracies)
