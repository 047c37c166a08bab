"""Enrolment and one-to-one checks, from photos."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import PurePath

import numpy as np

from mien.core.arrays import Floats
from mien.core.concurrency import attempt_each
from mien.core.errors import GalleryError, MienError, UnusablePhotoError
from mien.core.faces import USABLE_QUALITY, Faces
from mien.core.results import Verdict
from mien.core.stages import Detector, Embedder
from mien.media.photos import Photo, label_of, read_photo
from mien.verification.gallery import Gallery
from mien.verification.matcher import GalleryMatcher
from mien.verification.names import clean_name, key_of
from mien.verification.records import Enrolment, Portrait, Record, digest_of, encode_crop
from mien.verification.subject import REFERENCE_QUALITY, check_quality, choose_subject

MAX_ORIGIN_LENGTH = 255
UNLIKE_RATE = 0.01  # two photos less alike than this many pairs of strangers are worth a warning


class Verifier:
    def __init__(
        self, detector: Detector, embedder: Embedder, gallery: Gallery, matcher: GalleryMatcher
    ) -> None:
        self._detector = detector
        self._embedder = embedder
        self._gallery = gallery
        self._matcher = matcher

    def enroll(self, name: str, photos: Iterable[Photo], pick: int | None = None) -> Enrolment:
        """Add all of the photos to a person, or none."""
        return self._store(self._prepare(name, photos, pick))

    def enroll_each(self, people: Mapping[str, Sequence[Photo]]) -> Iterator[Enrolment | MienError]:
        """Enrol many people, each all or nothing, giving the outcome for each in turn."""
        for prepared in attempt_each(lambda name: self._prepare(name, people[name], None), people):
            yield prepared if isinstance(prepared, MienError) else self._store(prepared)

    def compare(self, first: Photo, second: Photo) -> Verdict:
        subjects = [self._subject(photo, USABLE_QUALITY) for photo in (first, second)]
        better = int(subjects[1].qualities[0] > subjects[0].qualities[0])
        with _blaming((first, second)[better]):
            check_quality(subjects[better], REFERENCE_QUALITY)
        one, other = map(self._embed, subjects)
        return self._matcher.thresholds.verify(one, other[None])

    def check(self, name: str, photo: Photo) -> Verdict:
        self._matcher.revision()
        references = self._vectors(self._gallery.record(name).portraits)
        embedding = self._embed(self._subject(photo, USABLE_QUALITY))
        return self._matcher.thresholds.verify(embedding, references)

    def _prepare(self, name: str, photos: Iterable[Photo], pick: int | None) -> Record:
        name = clean_name(name)
        if isinstance(photos, str):
            raise TypeError(f"{name}'s photos must be a list, not one path")
        outcomes = list(attempt_each(lambda photo: self._portrait(photo, pick), photos))
        if not outcomes:
            raise GalleryError(f"{name} was not enrolled: no photos were given")
        if errors := [each for each in outcomes if isinstance(each, MienError)]:
            raise type(errors[0])("\n".join(f"{name} was not enrolled: {each}" for each in errors))
        return Record(name, [each for each in outcomes if isinstance(each, Portrait)])

    def _store(self, record: Record) -> Enrolment:
        warnings = list(self._lookalikes(record))
        added = self._gallery.add([record])
        stored = self._gallery.record(record.name)
        return Enrolment(stored.name, added, (*warnings, *self._odd_ones(record, stored)))

    def _lookalikes(self, record: Record) -> Iterator[str]:
        search = self._matcher.search
        for portrait, vector in zip(record.portraits, self._vectors(record.portraits), strict=True):
            for person, similarity in search.nearest(vector):
                if similarity < self._matcher.thresholds.among(len(search)):
                    break
                if key_of(person) != key_of(record.name):
                    yield (
                        f"{record.name} in {portrait.origin} also matches {person} (similarity "
                        f"{similarity:.2f}); a face that fits both equally gets neither name"
                    )
                    break

    def _odd_ones(self, new: Record, stored: Record) -> Iterator[str]:
        vectors = self._vectors(stored.portraits)
        if len(vectors) < 2:
            return
        for portrait, vector in zip(new.portraits, self._vectors(new.portraits), strict=True):
            nearest_other = np.sort(vectors @ vector)[-2]
            if nearest_other < self._matcher.threshold(UNLIKE_RATE):
                yield (
                    f"{portrait.origin} looks like no other photo of {stored.name}; if it shows "
                    f"someone else, remove that photo, whose id is {portrait.id}"
                )

    def _portrait(self, photo: Photo, pick: int | None) -> Portrait:
        subject = self._subject(photo, REFERENCE_QUALITY, pick)
        (crop,), (vector,) = subject.crops, self._embedder.embed(subject.crops, mirrored=True)
        return Portrait(
            png=encode_crop(crop),
            digest=digest_of(crop),
            origin=_origin_of(photo),
            quality=float(subject.qualities[0]),
            embeddings={self._embedder.model_id: vector},
        )

    def _subject(self, photo: Photo, least_quality: float, pick: int | None = None) -> Faces:
        picture = read_photo(photo)
        with _blaming(photo):
            subject = choose_subject(self._detector.detect(picture), picture.box, pick)
            check_quality(subject, least_quality)
        return subject

    def _embed(self, subject: Faces) -> Floats:
        vector: Floats = self._embedder.embed(subject.crops, subject.yaws, mirrored=True)[0]
        return vector

    def _vectors(self, portraits: Iterable[Portrait]) -> Floats:
        model = self._embedder.model_id
        return np.array([each.embeddings[model] for each in portraits if model in each.embeddings])


def _origin_of(photo: Photo) -> str:
    """The file's name, as text that any database takes."""
    name = PurePath(label_of(photo)).name[:MAX_ORIGIN_LENGTH]
    return name.replace("\0", "").encode(errors="replace").decode()


@contextmanager
def _blaming(photo: Photo) -> Iterator[None]:
    try:
        yield
    except UnusablePhotoError as error:
        raise UnusablePhotoError(f"{label_of(photo)}: {error}") from None
