"""Mien, embedded."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import IO, Any

from mien.core.errors import MienError
from mien.core.results import Verdict
from mien.core.settings import Settings
from mien.core.stages import Detector, NewTracker
from mien.detection.choice import Detectors, chosen_detectors
from mien.detection.detector import SURE_SCORE
from mien.embedding.embedder import FaceEmbedder
from mien.expression.classifier import ActiveClassifier
from mien.media.photos import Photo
from mien.models.runtime import OnnxRuntime, Runtime
from mien.models.trained import Kind
from mien.pipeline.analysis import Stages
from mien.pipeline.batch import Analyst
from mien.pipeline.interface import Interface
from mien.shelf.active import Active
from mien.shelf.models import ModelShelf, parts_of
from mien.shelf.runs import discard_gallery_runs
from mien.store.database import Database
from mien.store.opening import open_database
from mien.tracking.choice import chosen_tracker
from mien.verification.archive import read_archive, write_archive
from mien.verification.gallery import Gallery
from mien.verification.matcher import Thresholds
from mien.verification.recognition import Recognition
from mien.verification.records import USUAL_PAGE, Enrolment, Page, Person, Record
from mien.verification.verifier import Verifier


class Mien(Interface):
    """A gallery and the models that search it.

    Keywords are those of `Settings`. The gallery and the models load when first needed.
    """

    def __init__(self, *, runtime: Runtime | None = None, **settings: Any) -> None:
        self.settings = Settings(**settings)
        self.runtime = runtime or OnnxRuntime(self.settings)

    def enroll(self, name: str, *photos: Photo, face: int | None = None) -> Enrolment:
        return self._verifier.enroll(name, photos, face)

    def enroll_each(self, people: Mapping[str, Sequence[Photo]]) -> Iterator[Enrolment | MienError]:
        return self._verifier.enroll_each(people)

    def verify(self, first: Photo, second: Photo) -> Verdict:
        return self._verifier.compare(first, second)

    def verify_person(self, name: str, photo: Photo) -> Verdict:
        return self._verifier.check(name, photo)

    def knows_anyone(self) -> bool:
        return not self.gallery.is_empty()

    def people(self) -> list[Person]:
        return self.gallery.people()

    def find_people(
        self, text: str = "", *, after: str = "", limit: int = USUAL_PAGE, covers: bool = False
    ) -> Page:
        return self.gallery.find(text, after, limit, covers=covers)

    def person(self, name: str) -> Record:
        return self.gallery.record(name)

    def rename(self, name: str, new_name: str) -> None:
        self.gallery.rename(name, new_name)

    def forget(self, *names: str) -> None:
        self.gallery.forget(*names)
        discard_gallery_runs(self.settings.data)

    def remove_photo(self, name: str, photo: str) -> None:
        self.gallery.remove_photo(name, photo)
        discard_gallery_runs(self.settings.data)

    def activate(self, model: str) -> None:
        """As the shelf does, but an embedder only once the gallery is ready for it."""
        if parts_of(model)[0] is Kind.EMBEDDER:
            self.recognitions.named(model)
        self.shelf.activate(model)

    def close(self) -> None:
        if "database" in vars(self):
            self.database.close()

    def _analyst(self, expression: bool) -> Analyst:
        return replace(self.stages, reader=self.classifier) if expression else self.stages

    def _export(self, file: IO[bytes]) -> int:
        return write_archive(self.gallery.records(), file)

    def _import(self, file: IO[bytes], label: str) -> int:
        return self.gallery.add(read_archive(file, label))

    @cached_property
    def database(self) -> Database:
        return open_database(self.settings)

    @cached_property
    def gallery(self) -> Gallery:
        return Gallery(self.database)

    @property
    def stages(self) -> Stages:
        """With the embedder that is active now."""
        recognition = self.recognitions.current()
        return Stages(
            detector=self.detector(),
            new_follower=self._detectors.new_follower,
            new_tracker=self._new_tracker,
            embedder=recognition.embedder,
            matcher=recognition.matcher,
        )

    def detector(self, min_score: float = SURE_SCORE) -> Detector:
        return self._detectors.for_photos(min_score)

    @cached_property
    def recognitions(self) -> Active[Recognition]:
        return Active(self.shelf, Kind.EMBEDDER, self._recognition_by)

    @cached_property
    def shelf(self) -> ModelShelf:
        return ModelShelf(self.database)

    @cached_property
    def classifier(self) -> ActiveClassifier:
        return ActiveClassifier(self.shelf, self.runtime)

    @cached_property
    def _detectors(self) -> Detectors:
        return chosen_detectors(self.settings, self.runtime)

    @cached_property
    def _new_tracker(self) -> NewTracker:
        return chosen_tracker(self.settings, lambda: self.runtime)

    @property
    def _verifier(self) -> Verifier:
        return self.recognitions.current().verifier

    def _recognition_by(self, name: str) -> Recognition:
        spec = self.shelf.embedder(name)
        thresholds = Thresholds(spec.calibration, self.settings.false_match_rate)
        embedder = FaceEmbedder(spec, self.runtime, mapping=self.settings.frontal_mapping == "on")
        return Recognition(self.detector(), embedder, self.gallery, spec.dimensions, thresholds)
