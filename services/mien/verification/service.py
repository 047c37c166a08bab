"""Verification, over gRPC and the bus."""

from collections.abc import Iterator

import numpy as np
from google.protobuf.empty_pb2 import Empty

from mien.core.errors import RequestError
from mien.media.photos import Photo
from mien.serving.calls import Call
from mien.serving.pictures import decode_photo
from mien.serving.streams import peek
from mien.serving.transfers import pieces_of, received, scratch_file
from mien.serving.wire import check_model, optional
from mien.shelf.active import Active
from mien.v1 import verification_pb2 as messages
from mien.v1.media_pb2 import Chunk
from mien.verification.archive import read_archive, write_archive
from mien.verification.gallery import Gallery
from mien.verification.messages import (
    encode_enrolment,
    encode_match,
    encode_page,
    encode_person,
    encode_record,
    encode_verdict,
)
from mien.verification.recognition import Recognition
from mien.verification.records import LONGEST_PAGE, USUAL_PAGE
from mien.verification.verifier import Verifier

NEIGHBOURS = 5
LEAST_SHARE = 1e-15


class VerificationService:
    def __init__(self, recognitions: Active[Recognition], gallery: Gallery) -> None:
        self._recognitions = recognitions
        self._gallery = gallery

    @property
    def _verifier(self) -> Verifier:
        return self._recognitions.current().verifier

    def enroll(self, request: messages.EnrollRequest, call: Call) -> messages.Enrolment:
        with call.turn():
            return self.enroll_stream(iter([request]), call)

    def enroll_stream(
        self, requests: Iterator[messages.EnrollRequest], call: Call
    ) -> messages.Enrolment:
        first, requests = peek(requests)
        photos = _photos_in(requests, call)
        return encode_enrolment(self._verifier.enroll(first.name, photos, optional(first, "face")))

    def list_people(self, request: Empty, call: Call) -> Iterator[messages.People]:
        people = self._gallery.people()
        for start in range(0, len(people), LONGEST_PAGE):
            yield messages.People(people=map(encode_person, people[start : start + LONGEST_PAGE]))

    def find_people(self, request: messages.FindPeopleRequest, call: Call) -> messages.Page:
        wanted = request.text, request.after, request.limit or USUAL_PAGE
        return encode_page(self._gallery.find(*wanted, covers=request.covers))

    def get_person(self, request: messages.GetPersonRequest, call: Call) -> messages.Record:
        return encode_record(self._gallery.record(request.name))

    def rename_person(self, request: messages.RenamePersonRequest, call: Call) -> Empty:
        self._gallery.rename(request.name, request.new_name)
        return Empty()

    def forget_people(self, request: messages.ForgetPeopleRequest, call: Call) -> Empty:
        self._gallery.forget(*request.names)
        return Empty()

    def remove_photo(self, request: messages.RemovePhotoRequest, call: Call) -> Empty:
        self._gallery.remove_photo(request.name, request.photo)
        return Empty()

    def compare(self, request: messages.CompareRequest, call: Call) -> messages.Verdict:
        with call.turn():
            photos = decode_photo(request.first), decode_photo(request.second)
            return encode_verdict(self._verifier.compare(*photos))

    def check_person(self, request: messages.CheckPersonRequest, call: Call) -> messages.Verdict:
        with call.turn():
            return encode_verdict(self._verifier.check(request.name, decode_photo(request.photo)))

    def search(self, request: messages.SearchRequest, call: Call) -> messages.Match:
        matcher = self._recognitions.for_vectors_of(request.vector.model).matcher
        search = matcher.search
        check_model(request.vector.model or "unstated", search.model_id)
        vector = np.array(request.vector.values[:], np.float32)
        if len(vector) != search.dimensions or not abs(np.linalg.norm(vector) - 1) < 1e-3:
            raise RequestError(f"a vector must have {search.dimensions} numbers, and length one")
        if not LEAST_SHARE <= (share := request.share if request.HasField("share") else 1) <= 1:
            raise RequestError(f"`share` must lie between {LEAST_SHARE} and 1")
        neighbours = search.nearest(vector)
        match = matcher.decide(neighbours, share, optional(request, "presumed"))
        return encode_match(match, neighbours[:NEIGHBOURS])

    def describe_gallery(self, request: Empty, call: Call) -> messages.GalleryFacts:
        matcher = self._recognitions.current().matcher
        calibration = matcher.thresholds.calibration
        return messages.GalleryFacts(
            revision=matcher.revision(),
            model=matcher.search.model_id,
            photos=len(matcher.search),
            stranger_centre=calibration.centre,
            stranger_spread=calibration.spread,
        )

    # Both go through a file, so that a slow client holds no transaction open.

    def export_people(self, request: Empty, call: Call) -> Iterator[messages.ExportedChunk]:
        with scratch_file() as file:
            people = write_archive(self._gallery.records(), file)
            file.seek(0)
            for piece in pieces_of(file):
                yield messages.ExportedChunk(data=piece, people=people)

    def import_people(self, chunks: Iterator[Chunk], call: Call) -> messages.ImportPeopleResponse:
        with received(chunks) as (file, label):
            return messages.ImportPeopleResponse(
                photos=self._gallery.add(read_archive(file, label))
            )


def _photos_in(requests: Iterator[messages.EnrollRequest], call: Call) -> Iterator[Photo]:
    for request in requests:
        for image in request.photos:
            call.check()
            yield decode_photo(image)
        if not request.more:
            if next(requests, None) is not None:
                raise RequestError("set `more` on every message but the last")
            return
    raise RequestError("the stream ended after a message that promised more")
