"""What `mien train adapt` gains on a camera that is dim, blurred and compressed.

    python -m benchmarks.transfer FER2013 [MODEL]

The source is FER2013's training split. The camera's footage is PublicTest without its labels, and
the score is on PrivateTest through the same camera.
"""

import sys
from dataclasses import replace

import cv2
import numpy as np

from benchmarks.common import data_folder, report
from benchmarks.training import fitted
from mien.evaluation.expression_faces import LabelledFaces, frame_faces
from mien.evaluation.expression_sets import read_examples
from mien.evaluation.splits import Split
from mien.pipeline import Mien
from mien.training.material import Material
from mien.training.options import settled
from mien.training.run import course_of

SEEDS = 0, 1, 2
SOURCE_FACES = 5120  # a run's share, which keeps all of the runs to an hour of one core
METHODS = {  # its options, and whether it sees the footage
    "no transfer": ({}, False),
    "Deep CORAL": ({"distance": "coral"}, True),
    "log-Euclidean": ({"distance": "log-euclidean"}, True),
}


def through_the_camera(faces: LabelledFaces, random: np.random.Generator) -> LabelledFaces:
    def seen(crop: np.ndarray) -> np.ndarray:
        dim = cv2.GaussianBlur(crop, (0, 0), 2) * 0.35 + random.normal(0, 2, crop.shape)
        quality = cv2.IMWRITE_JPEG_QUALITY, 30
        _, jpeg = cv2.imencode(".jpg", dim.clip(0, 255).astype(np.uint8), quality)
        return cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE)

    return replace(faces, crops=np.array([seen(crop) for crop in faces.crops]))


def compare(mien: Mien, faces: LabelledFaces, start: str) -> None:
    random = np.random.default_rng(0)
    footage, test = (
        through_the_camera(faces.of(split), random) for split in (Split.VALIDATION, Split.TEST)
    )
    training, validation = (np.flatnonzero(faces.splits == split) for split in list(Split)[:2])
    scores = {method: [] for method in METHODS}
    for seed in SEEDS:
        # A run of one epoch chooses nothing by validation.
        source = faces[np.r_[random.choice(training, SOURCE_FACES, replace=False), validation[:2]]]
        for method, (given, adapts) in METHODS.items():
            given = given | {"seed": seed, "start": start, "epochs": 1}
            options = settled("adapt", given, mien, has_footage=True)
            material = Material("", source, footage.crops if adapts else None)
            course, _ = course_of(mien, "adapt", options, material)
            if not any(scores.values()):
                report("untouched", accuracy(course, course.network().eval(), test))
            scores[method].append(accuracy(course, fitted(course), test))
            report(f"{method}, seed {seed}", scores[method][-1])
    for method, each in scores.items():
        report(f"{method}: mean", np.mean(each))
    gain = np.mean(scores["log-Euclidean"]) - np.mean(scores["no transfer"])
    report("log-Euclidean's gain, in points", gain, least=4.7)


def accuracy(course, network, faces: LabelledFaces) -> float:
    return 100 * float(
        np.mean(course.logits(network, faces.crops).argmax(1).numpy() == faces.labels)
    )


def main() -> None:
    with Mien() as mien:
        faces = frame_faces(read_examples(data_folder()), mien.runtime)
        compare(mien, faces, sys.argv[2] if len(sys.argv) > 2 else "expression-0")


if __name__ == "__main__":
    main()
