"""The gallery's answers, to and from their messages."""

from collections.abc import Sequence
from datetime import UTC

from mien.core.results import Match, Verdict
from mien.serving.wire import STATUS_NUMBERS, STATUSES, optional
from mien.v1 import verification_pb2 as messages
from mien.verification.records import Enrolment, Page, Person, Portrait, Record


def encode_enrolment(enrolment: Enrolment) -> messages.Enrolment:
    return messages.Enrolment(
        name=enrolment.name, added=enrolment.added, warnings=enrolment.warnings
    )


def decode_enrolment(message: messages.Enrolment) -> Enrolment:
    return Enrolment(message.name, message.added, tuple(message.warnings))


def encode_person(person: Person) -> messages.Person:
    return messages.Person(name=person.name, photos=person.photos, cover=person.cover)


def decode_person(message: messages.Person) -> Person:
    return Person(message.name, message.photos, message.cover)


def encode_page(page: Page) -> messages.Page:
    return messages.Page(people=map(encode_person, page.people), total=page.total, more=page.more)


def decode_page(message: messages.Page) -> Page:
    return Page(list(map(decode_person, message.people)), message.total, message.more)


def encode_record(record: Record) -> messages.Record:
    message = messages.Record(name=record.name)
    for each in record.portraits:
        message.portraits.add(
            id=each.id, png=each.png, digest=each.digest, origin=each.origin, quality=each.quality
        ).enrolled_at.FromDatetime(each.enrolled_at)
    return message


def decode_record(message: messages.Record) -> Record:
    """Without the embeddings, which stay on the server."""
    portraits = [
        Portrait(
            each.png, each.digest, each.origin, each.quality, {}, each.enrolled_at.ToDatetime(UTC)
        )
        for each in message.portraits
    ]
    return Record(message.name, portraits)


def encode_verdict(verdict: Verdict) -> messages.Verdict:
    return messages.Verdict(
        same=verdict.same, similarity=verdict.similarity, threshold=verdict.threshold
    )


def decode_verdict(message: messages.Verdict) -> Verdict:
    return Verdict(message.same, message.similarity, message.threshold)


def encode_match(match: Match, neighbours: Sequence[tuple[str, float]]) -> messages.Match:
    return messages.Match(
        status=STATUS_NUMBERS[match.status],
        person=match.person,
        similarity=match.similarity,
        threshold=match.threshold,
        neighbours=[messages.Neighbour(person=who, similarity=like) for who, like in neighbours],
    )


def decode_match(message: messages.Match) -> Match:
    fields = (optional(message, name) for name in ("person", "similarity", "threshold"))
    return Match(STATUSES[message.status], *fields)
