"""The Siamese network, fitted to the frontal photos of CFP's people 1 to 100.

First the paper's protocol, whose test pairs show the people that were trained on. Then CFP's people
401 to 500, enrolled from a few photos, and sought through a poor camera.
"""

from dataclasses import dataclass

import numpy as np

from benchmarks.common import report, scratch_engine
from benchmarks.training import cfp_people, fitted
from mien.evaluation.held_out import filmed
from mien.evaluation.pairs import fold_accuracies
from mien.evaluation.people import People
from mien.pipeline import Mien
from mien.training.recipes.siamese import Siamese

FITTED, HELD_OUT, UNSEEN = range(100), range(350, 392), range(400, 500)  # 42 are held out of 142
PAIRS, TESTED = 10_000, 2_000
STRANGER_RATE = 0.01


@dataclass(kw_only=True)
class Withholding(Siamese):
    withheld: np.ndarray
    """Whether two photos are a test pair, and so may not meet in a batch."""

    def draw(self, random):
        photos = super().draw(random)
        return photos[~np.tril(self.withheld[np.ix_(photos, photos)]).any(axis=1)]


def papers_pairs(owners: np.ndarray) -> np.ndarray:
    """Every matching pair once, and others to make up the number, shuffled."""
    random, pairs = np.random.default_rng(0), np.transpose(np.triu_indices(len(owners), 1))
    same = owners[pairs[:, 0]] == owners[pairs[:, 1]]
    others = random.choice(pairs[~same], PAIRS - same.sum(), replace=False)
    return random.permutation(np.r_[pairs[same], others])


def named(clean: np.ndarray, poor: np.ndarray, owners: np.ndarray, photos: int) -> float:
    """The share of the poor views named right, where 1% would be if their people were strangers."""
    places = np.arange(len(owners)) - owners.searchsorted(owners)
    enrolled, sought = places < photos, places >= 5
    similarities, same = poor[sought] @ clean[enrolled].T, owners[sought, None] == owners[enrolled]
    right, wrong = (np.where(mask, similarities, -1).max(axis=1) for mask in (same, ~same))
    return float((right > np.maximum(wrong, np.quantile(wrong, 1 - STRANGER_RATE))).mean())


def compare(mien: Mien, frontal: People) -> None:
    people, unseen = (
        frontal[np.flatnonzero(np.isin(frontal.owners, owners))]
        for owners in ([*FITTED, *HELD_OUT], UNSEEN)
    )
    owners = people.owners[np.isin(people.owners, FITTED)]
    first, second = papers_pairs(owners).T
    is_test, withheld = np.arange(PAIRS) < TESTED, np.zeros((len(owners),) * 2, bool)
    withheld[first[is_test], second[is_test]] = withheld[second[is_test], first[is_test]] = True
    course = Withholding(
        faces=people, runtime=mien.runtime, settings=mien.settings, withheld=withheld
    )
    views = [course.inputs(people.crops[course.training]), course.inputs(unseen.crops)]
    views += [course.inputs(filmed(unseen.crops, seed)) for seed in (1, 2)]

    for attention in ("untrained", "none", "se", "gc", "cbam"):
        course.attention = "none" if attention == "untrained" else attention
        network = course.network().eval() if attention == "untrained" else fitted(course)
        seen, clean, *poor = (course.vectors(network, each) for each in views)
        scores, same = (seen[first] * seen[second]).sum(axis=1), owners[first] == owners[second]
        accuracy = fold_accuracies(scores, same, is_test)[1]
        report(f"{attention}: the paper's protocol", accuracy, least=0.9812)
        for photos in (1, 3, 5):
            shares = [named(clean, each, unseen.owners, photos) for each in poor]
            report(f"{attention}: unseen and poor, from {photos}", np.mean(shares))
        report(f"{attention}: unseen and clean, from 1", named(clean, clean, unseen.owners, 1))


def main() -> None:
    with scratch_engine() as mien:
        compare(mien, cfp_people(mien, "frontal"))


if __name__ == "__main__":
    main()
