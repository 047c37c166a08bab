"""What the benchmarks that train share."""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.common import data_folder
from mien.evaluation.people import People, align_each, read_people
from mien.pipeline import Mien
from mien.training.loop import Course, fit


def cfp_people(mien: Mien, view: str = "") -> People:
    photos = read_people(data_folder() / "cfp/Data/Images")
    chosen = [each for each in photos if view in each.photo.parent.name]
    return People.spool(filter(None, align_each(chosen, mien.detector())))


def fitted(course: Course):
    with TemporaryDirectory() as scratch:
        return fit(course, Path(scratch, "checkpoint.pt"), lambda _: None)[0]
