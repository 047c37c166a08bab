"""What a program can ask of Mien, whether it is embedded or behind a gateway."""

import os
from abc import ABC, abstractmethod
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from datetime import datetime
from functools import cache, partial
from pathlib import Path
from typing import IO, Self, TypeAlias

from mien.core.errors import MediaError, MienError
from mien.core.picture import Picture
from mien.core.results import Result, Verdict
from mien.media.photos import Photo, read_photo
from mien.media.sources import ErrorHandler, SourceLike, Still, find_all, photos_by_person
from mien.media.video import Footage
from mien.models.trained import Shelf
from mien.pipeline.batch import Analyst, Batch
from mien.pipeline.targets import plan_targets
from mien.verification.archive import create_archive, open_archive
from mien.verification.records import USUAL_PAGE, Enrolment, Page, Person, Record

PathLike: TypeAlias = str | os.PathLike[str]


def _raise(error: MienError) -> None:
    raise error


class Interface(ABC):
    """Threads may share one."""

    @property
    @abstractmethod
    def shelf(self) -> Shelf:
        """The trained models."""

    def activate(self, model: str) -> None:
        """Use this model from now on."""
        self.shelf.activate(model)

    @abstractmethod
    def enroll(self, name: str, *photos: Photo, face: int | None = None) -> Enrolment:
        """Add photos to a person, all or none. `face` picks one, counting from 1 at the left."""

    @abstractmethod
    def enroll_each(self, people: Mapping[str, Sequence[Photo]]) -> Iterator[Enrolment | MienError]:
        """Enrol many people as the outcomes are read, one outcome for each person."""

    def enroll_folder(self, folder: PathLike) -> list[Enrolment]:
        """Enrol `FOLDER/NAME/*.jpg` and `FOLDER/NAME.jpg`.

        If some people are refused, the others are enrolled, and then one error lists the reasons.
        """
        outcomes = list(self.enroll_each(photos_by_person(Path(folder))))
        if errors := [each for each in outcomes if isinstance(each, MienError)]:
            raise type(errors[0])("\n".join(map(str, errors)))
        return [each for each in outcomes if isinstance(each, Enrolment)]

    def models_fitted_to(self, *names: str) -> list[str]:
        """The models that learned from the gallery while any of these people was in it."""
        cards = {name: card.gallery_until for name, card, _ in self.shelf.listing()}
        fitted = {name: datetime.fromisoformat(until) for name, until in cards.items() if until}
        if not fitted:
            return []
        times = [photo.enrolled_at for name in names for photo in self.person(name).portraits]
        return [model for model, until in fitted.items() if any(at <= until for at in times)]

    def warnings_on_erasing(self, *names: str) -> list[str]:
        """What will outlast these people or their photos. It never keeps them from being erased."""
        advice = "{0} learned from them. To delete it: mien models remove {0}"
        try:
            return list(map(advice.format, self.models_fitted_to(*names)))
        except MienError as error:
            return [f"could not tell whether any model learned from them: {error}"]

    def analyze(
        self,
        *sources: SourceLike,
        out: PathLike | None = None,
        expression: bool = False,
        on_error: ErrorHandler = _raise,
    ) -> Generator[Result, None, None]:
        """A result for each photo and frame of files, folders, cameras and RGB arrays.

        `out` names an annotated copy, or a folder for several. A source that fails is handed to
        `on_error`, and the rest are done unless that raises, as the default does.
        """
        found = find_all(sources, on_error)
        if not found:
            return
        targets = {} if out is None else plan_targets(found, Path(out))
        with closing(Batch(self._analyst(expression), found, targets).run()) as outcomes:
            for outcome in outcomes:
                if isinstance(outcome, MediaError):
                    on_error(outcome)
                else:
                    yield outcome

    def analyze_photo(self, photo: Photo, *, expression: bool = False) -> Result:
        return self._analyst(expression).analyze_still(Still(photo), partial(read_photo, photo))

    def analyze_with_picture(
        self, photo: Photo, *, expression: bool = False
    ) -> tuple[Result, Picture]:
        """As `analyze_photo`, with the upright picture, which is decoded here only once."""
        read = cache(partial(read_photo, photo))
        return self._analyst(expression).analyze_still(Still(photo), read), read()

    def analyze_frames(
        self, frames: Iterable[Photo], fps: float, *, live: bool = False, expression: bool = False
    ) -> Generator[Result, None, None]:
        """Treat RGB arrays as one video. When `live`, each is answered before the next is read."""
        footage = Footage(frames, fps)
        return self._analyst(expression).analyze_video(footage, footage.frames(), live=live)

    @abstractmethod
    def verify(self, first: Photo, second: Photo) -> Verdict:
        """Whether two photos show the same person."""

    @abstractmethod
    def verify_person(self, name: str, photo: Photo) -> Verdict:
        """Whether a photo shows an enrolled person."""

    @abstractmethod
    def knows_anyone(self) -> bool: ...

    @abstractmethod
    def people(self) -> list[Person]: ...

    @abstractmethod
    def find_people(
        self, text: str = "", *, after: str = "", limit: int = USUAL_PAGE, covers: bool = False
    ) -> Page:
        """Those whose names hold each word of `text`, in order, from the one past `after`."""

    @abstractmethod
    def person(self, name: str) -> Record: ...

    @abstractmethod
    def rename(self, name: str, new_name: str) -> None: ...

    @abstractmethod
    def forget(self, *names: str) -> None:
        """Remove people, all or none, and every trace of them in the gallery's files."""

    @abstractmethod
    def remove_photo(self, name: str, photo: str) -> None:
        """Remove the portrait with this `id` as thoroughly, unless it is the person's last."""

    def export_people(self, path: PathLike) -> int:
        """Write the whole gallery to one file, and count the people."""
        with create_archive(Path(path)) as file:
            return self._export(file)

    def import_people(self, path: PathLike) -> int:
        """Merge an exported gallery into this one, all or nothing, and count the new photos."""
        with open_archive(Path(path)) as file:
            return self._import(file, os.fspath(path))

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @abstractmethod
    def _analyst(self, expression: bool) -> Analyst: ...

    @abstractmethod
    def _export(self, file: IO[bytes]) -> int: ...

    @abstractmethod
    def _import(self, file: IO[bytes], label: str) -> int: ...
