"""Mien, embedded: the Python API."""

import os
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import Any, Self, TypeAlias

from mien.core.errors import MediaError, MienError
from mien.core.results import Result, Verdict
from mien.core.settings import Settings
from mien.detection.detector import SURE_SCORE, PhotoDetector
from mien.detection.follower import Follower
from mien.detection.yunet import YuNet
from mien.embedding.embedder import FaceEmbedder
from mien.media.photos import Photo, label_of, read_photo
from mien.media.sources import ErrorHandler, SourceLike, find_all, photos_by_person
from mien.media.video import Footage
from mien.models.registry import SFACE, YUNET
from mien.models.runtime import OnnxRuntime, Runtime
from mien.pipeline.analysis import Stages
from mien.pipeline.batch import Batch
from mien.pipeline.targets import plan_targets
from mien.store.database import Database
from mien.tracking.tracker import FaceTracker
from mien.verification.archive import read_archive, write_archive
from mien.verification.gallery import Gallery
from mien.verification.matcher import GalleryMatcher, Thresholds
from mien.verification.records import Person, Record
from mien.verification.search import GallerySearch
from mien.verification.verifier import Enrolment, Verifier

PathLike: TypeAlias = str | os.PathLike[str]


def _raise(error: MienError) -> None:
    raise error


class Mien:
    """A gallery and the models that search it. Threads may share one.

    Keywords are those of `Settings`. The gallery and the models load when first needed.
    """

    def __init__(self, *, runtime: Runtime | None = None, **settings: Any) -> None:
        self.settings = Settings(**settings)
        self._runtime = runtime or OnnxRuntime(self.settings)

    def enroll(self, name: str, *photos: Photo, face: int | None = None) -> Enrolment:
        """Add photos to a person, all or none. `face` picks one, counting from 1 at the left."""
        return self._verifier.enroll(name, photos, face)

    def enroll_folder(self, folder: PathLike) -> list[Enrolment]:
        """Enrol `FOLDER/NAME/*.jpg` and `FOLDER/NAME.jpg`.

        If some people are refused, the others are enrolled, and then one error lists the reasons.
        """
        outcomes = list(self.enroll_each(photos_by_person(Path(folder))))
        if errors := [each for each in outcomes if isinstance(each, MienError)]:
            raise type(errors[0])("\n".join(map(str, errors)))
        return [each for each in outcomes if isinstance(each, Enrolment)]

    def enroll_each(self, people: Mapping[str, Sequence[Photo]]) -> Iterator[Enrolment | MienError]:
        """Enrol many people as the outcomes are read, one outcome for each person."""
        return self._verifier.enroll_each(people)

    def analyze(
        self, *sources: SourceLike, out: PathLike | None = None, on_error: ErrorHandler = _raise
    ) -> Generator[Result, None, None]:
        """A result for each photo and frame of files, folders, cameras and RGB arrays.

        `out` names an annotated copy, or a folder for several. A source that fails is handed to
        `on_error`, and the rest are done unless that raises, as the default does.
        """
        found = find_all(sources, on_error)
        if not found:
            return
        targets = {} if out is None else plan_targets(found, Path(out))
        with closing(Batch(self.stages, found, targets).run()) as outcomes:
            for outcome in outcomes:
                if isinstance(outcome, MediaError):
                    on_error(outcome)
                else:
                    yield outcome

    def analyze_photo(self, photo: Photo) -> Result:
        return self.stages.analyze_photo(read_photo(photo), label_of(photo))

    def analyze_frames(
        self, frames: Iterable[Photo], fps: float, *, live: bool = False
    ) -> Generator[Result, None, None]:
        """Treat RGB arrays as one video. When `live`, each is answered before the next is read."""
        footage = Footage(frames, fps)
        return self.stages.analyze_video(footage.frames(), footage.label, live=live)

    def verify(self, first: Photo, second: Photo) -> Verdict:
        """Whether two photos show the same person."""
        return self._verifier.compare(first, second)

    def verify_person(self, name: str, photo: Photo) -> Verdict:
        """Whether a photo shows an enrolled person."""
        return self._verifier.check(name, photo)

    def people(self) -> list[Person]:
        return self.gallery.people()

    def person(self, name: str) -> Record:
        return self.gallery.record(name)

    def rename(self, name: str, new_name: str) -> None:
        self.gallery.rename(name, new_name)

    def forget(self, *names: str) -> None:
        """Remove people, all or none, and every trace of them in the gallery's files."""
        self.gallery.forget(*names)

    def export_people(self, path: PathLike) -> int:
        """Write the whole gallery to one file, and count the people."""
        return write_archive(self.gallery.records(), Path(path))

    def import_people(self, path: PathLike) -> int:
        """Merge an exported gallery into this one, all or nothing, and count the new photos."""
        return self.gallery.add(read_archive(Path(path)))

    def close(self) -> None:
        if "gallery" in vars(self):
            self.gallery.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @cached_property
    def gallery(self) -> Gallery:
        return Gallery(Database(self.settings.data))

    @cached_property
    def stages(self) -> Stages:
        return Stages(
            detector=self.detector(),
            new_follower=lambda live: Follower(self._yunet, self.settings.min_face, live=live),
            new_tracker=lambda live: FaceTracker(live=live),
            embedder=self._embedder,
            matcher=self._matcher,
        )

    def detector(self, min_score: float = SURE_SCORE) -> PhotoDetector:
        return PhotoDetector(self._yunet, self.settings.min_face, min_score)

    @cached_property
    def _yunet(self) -> YuNet:
        return YuNet(self._runtime.load(YUNET))

    @cached_property
    def _embedder(self) -> FaceEmbedder:
        return FaceEmbedder(SFACE, self._runtime)

    @cached_property
    def _matcher(self) -> GalleryMatcher:
        search = GallerySearch(self.gallery, self._embedder, SFACE.dimensions)
        return GalleryMatcher(search, Thresholds(SFACE.calibration, self.settings.false_match_rate))

    @cached_property
    def _verifier(self) -> Verifier:
        return Verifier(self.stages.detector, self._embedder, self.gallery, self._matcher)
