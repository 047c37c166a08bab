"""Expression on a labelled set: its faces as they are, and end to end through the pipeline."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from mien.core.arrays import Floats, Integers
from mien.core.concurrency import map_ordered
from mien.core.expressions import LABELS
from mien.core.picture import RgbPicture
from mien.core.stages import Detector, ExpressionReader
from mien.evaluation.expression_faces import LabelledFaces, frame_faces, resized
from mien.evaluation.expression_layouts import Example
from mien.evaluation.progress import Progress
from mien.evaluation.report import Confusion, Report
from mien.evaluation.subjects import most_central
from mien.expression.classifier import Classifier
from mien.expression.following import both_ways, expressions_in
from mien.media.photos import read_photo
from mien.models.trained import TrainedModel
from mien.pipeline import Mien

MAJORITY = 6  # of FER+'s ten votes
CALIBRATION_BINS = 10
SCENE_FACE, SCENE_MARGINS = 192, ((144, 144), (224, 224), (0, 0))  # FER2013 makes 640x480
NO_LABEL = -1


def evaluate_expressions(
    examples: Sequence[Example], model: TrainedModel, mien: Mien, progress: Progress
) -> Report:
    classifier = Classifier(model, mien.runtime)
    faces = frame_faces(examples, mien.runtime, progress)
    report = score_expressions("fer2013", classifier, faces)
    end_to_end = _end_to_end(examples, mien.detector(), classifier, progress)
    return replace(report, figures={**report.figures, **end_to_end})


def score_expressions(name: str, classifier: Classifier, faces: LabelledFaces) -> Report:
    """As a photo is read: together with its mirror image."""
    readings = both_ways(classifier.read_grey, faces.crops)
    probabilities = readings.mean(axis=0)
    guesses = probabilities.argmax(axis=1)
    is_right = guesses == faces.labels
    figures = {
        "faces": len(faces),
        "accuracy": float(is_right.mean()),
        "single_view_accuracy": float((readings[0].argmax(axis=1) == faces.labels).mean()),
        "calibration_error": _calibration_error(probabilities.max(axis=1), is_right * 1.0),
    }
    if (agreed := faces.votes.max(axis=1) >= MAJORITY).any():
        figures["ferplus_faces"] = int(agreed.sum())
        figures["ferplus_accuracy"] = float((guesses == faces.votes.argmax(axis=1))[agreed].mean())
    for label in np.unique(faces.labels):
        figures[f"{LABELS[label]}_recall"] = float(is_right[faces.labels == label].mean())
    return Report(name, figures, [Confusion(LABELS, _counts(faces.labels, guesses))])


def _end_to_end(
    examples: Sequence[Example], detector: Detector, reader: ExpressionReader, progress: Progress
) -> dict[str, float]:
    """Each face is enlarged and set in a grey picture. One that gets no label counts as wrong."""
    read = map_ordered(partial(_label_in_scene, detector, reader), examples)
    guesses = np.array(list(progress(read, len(examples))))
    return {
        "end_to_end_labelled": float((guesses != NO_LABEL).mean()),
        "end_to_end_accuracy": float((guesses == [each.label for each in examples]).mean()),
    }


def _label_in_scene(detector: Detector, reader: ExpressionReader, example: Example) -> int:
    pixels = resized(read_photo(example.photo), SCENE_FACE)
    scene = RgbPicture(np.pad(pixels, SCENE_MARGINS, constant_values=128))
    if not len(faces := detector.detect(scene)):
        return NO_LABEL
    (expression,) = expressions_in(faces[[most_central(faces.boxes, scene.box)]], reader)
    return LABELS.index(expression.label) if expression else NO_LABEL


def _calibration_error(confidences: Floats, hits: Floats) -> float:
    """The expected gap between how sure the model is and how often it is right."""
    bins = (confidences * CALIBRATION_BINS).astype(int)
    return float(abs(np.bincount(bins, confidences - hits)).sum() / len(bins))


def _counts(labels: Integers, guesses: Integers) -> Integers:
    cells = np.bincount(labels * len(LABELS) + guesses, minlength=len(LABELS) ** 2)
    return cells.reshape(len(LABELS), -1)
