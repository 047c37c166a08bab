"""Short, equal runs of the embedder recipes on CFP's people 1 to 350, scored on 401 to 500."""

import torch

from benchmarks.common import report, scratch_engine
from benchmarks.training import cfp_people, fitted
from mien.evaluation.people import People
from mien.evaluation.splits import Split
from mien.pipeline import Mien
from mien.training.material import Material
from mien.training.options import options_of
from mien.training.run import course_of

SHORT = {"epochs": 8, "width": 16, "batch_size": 32, "solver": "adam", "learning_rate": 1e-3}
SHORT |= {"scale": 16, "margin": 0.3}  # at 64 and 0.5, so short a run learns little
RUNS = [
    *(("arcface", {"net": f"resnet{depth}"}) for depth in (18, 34, 50)),
    *(("joint", {"objective": each}) for each in ("softmax", "centre", "joint", "arcface")),
]


def compare(mien: Mien, people: People) -> None:
    test = people.of(Split.TEST)
    for recipe, given in RUNS:
        options = options_of(recipe, SHORT | given)
        course, _ = course_of(mien, recipe, options, Material("", people))
        torch.manual_seed(0)
        label = f"{options['net']}, {options['objective']}"
        report(f"{label}: untrained", course.accuracy(course.network().eval(), test))
        report(f"{label}: trained", course.accuracy(fitted(course), test))


def main() -> None:
    with scratch_engine() as mien:
        compare(mien, cfp_people(mien))


if __name__ == "__main__":
    main()
