"""The enrolled people, in SQL. Nothing here needs a model."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby, islice
from typing import Any

import sqlalchemy as sa

from mien.core.arrays import Floats
from mien.core.errors import (
    GalleryError,
    NameTakenError,
    StorageError,
    UnknownPersonError,
    UnknownPhotoError,
)
from mien.store.database import Database
from mien.store.schema import embeddings, erasures, events, gallery_state, people, photos
from mien.store.times import from_stored, to_stored
from mien.verification import index
from mien.verification.names import clean_name, key_of
from mien.verification.records import (
    Page,
    Person,
    Portrait,
    Record,
    checked_limit,
    decode_vector,
    encode_vector,
    photo_id_of,
)

log = logging.getLogger(__name__)

PEOPLE_PER_STATEMENT = 500

_THEIR = photos.c.person_id == people.c.id
_PHOTO_COUNT = sa.select(sa.func.count()).where(_THEIR).scalar_subquery()
_LISTING = sa.select(people.c.name, _PHOTO_COUNT).order_by(people.c.key)
_COVER = sa.select(photos.c.crop).where(_THEIR).order_by(photos.c.id).limit(1).scalar_subquery()


class Gallery:
    def __init__(self, database: Database) -> None:
        self.database = database
        try:
            self._scrub()  # finishes a `forget` that was interrupted
        except GalleryError as error:
            log.warning("%s", error)

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        with self.database.writing() as connection:
            connection.execute(gallery_state.update().values(revision=gallery_state.c.revision + 1))
            yield connection

    def add(self, records: Iterable[Record]) -> int:
        """Add all of the records or none, and count the photos that were not there already."""
        remaining, added = iter(records), 0
        with self.writing() as connection:
            while batch := list(islice(remaining, PEOPLE_PER_STATEMENT)):
                added += _add_batch(connection, batch)
        return added

    def people(self) -> list[Person]:
        with self.database.reading() as connection:
            return [Person(*row) for row in connection.execute(_LISTING)]

    def find(self, text: str, after: str, limit: int, *, covers: bool) -> Page:
        words = key_of(text).split() if text.strip() else []
        matches = [people.c.key.contains(word, autoescape=True) for word in words]
        query = _LISTING.where(*matches, people.c.key > (after and key_of(after)))
        query = query.add_columns(*[_COVER] * covers).limit(checked_limit(limit) + 1)
        count = sa.select(sa.func.count()).select_from(people).where(*matches)
        with self.database.reading() as connection:
            found = [Person(*row) for row in connection.execute(query)]
            more = len(found) > limit
            total = connection.execute(count).scalar_one() if more or after else len(found)
        return Page(found[:limit], total, more)

    def is_empty(self) -> bool:
        with self.database.reading() as connection:
            return connection.scalar(sa.select(people.c.id).limit(1)) is None

    def last_erasure(self) -> int:
        """A number that changes whenever someone is forgotten, or a photo is removed."""
        with self.database.reading() as connection:
            return int(connection.execute(sa.select(gallery_state.c.erased_at)).scalar_one())

    def record(self, name: str) -> Record:
        with self.database.reading() as connection:
            (record,) = _records(connection, people.c.id == _person_id(connection, name))
            return record

    def records(self) -> Iterator[Record]:
        """Everyone, as of one moment, without holding them all in memory."""
        with self.database.reading() as connection:
            yield from _records(connection, sa.true())

    def rename(self, name: str, new_name: str) -> None:
        new_name = clean_name(new_name)
        with self.writing() as connection:
            person = people.c.id == _person_id(connection, name)
            taken = sa.select(people.c.name).where(people.c.key == key_of(new_name), ~person)
            if other := connection.scalar(taken):
                raise NameTakenError(f"{other} is already enrolled")
            now = sa.select(gallery_state.c.revision).scalar_subquery()
            renamed = {"name": new_name, "key": key_of(new_name), "renamed_at": now}
            connection.execute(people.update().where(person).values(renamed))

    def forget(self, *names: str) -> None:
        """Remove these people, all or none, and every trace of them in the gallery's files."""
        with self.erasing() as connection:
            for person_id in {_person_id(connection, name) for name in names}:
                erase_people(connection, people.c.id == person_id)

    def remove_photo(self, name: str, photo: str) -> None:
        """Remove one photo, as thoroughly as `forget` does, unless it is the person's last."""
        with self.erasing() as connection:
            theirs = sa.select(photos.c.digest, photos.c.id).filter_by(
                person_id=_person_id(connection, name)
            )
            ids = {photo_id_of(digest): number for digest, number in connection.execute(theirs)}
            if photo not in ids:
                raise UnknownPhotoError(f"{name} has no photo with the id {photo}")
            if len(ids) == 1:
                raise GalleryError(
                    f"that is the only photo of {name}; enrol another first, or forget them"
                )
            erase_photos(connection, photos.c.id == ids[photo])

    @contextmanager
    def erasing(self) -> Iterator[sa.Connection]:
        """As `writing`, and then the files are cleared of what was deleted."""
        with self.writing() as connection:
            yield connection
            connection.execute(gallery_state.update().values(erased_at=gallery_state.c.revision))
        self._scrub()

    def _scrub(self) -> None:
        with self.database.reading() as connection:
            state = connection.execute(gallery_state.select()).one()
        if state.scrubbed_at >= state.erased_at:
            return
        try:
            self.database.scrub()
        except GalleryError as error:
            raise StorageError(
                "forgotten people are no longer named, but traces of them remain in the files "
                f"until the gallery is next opened and can be rewritten ({error})"
            ) from error
        with self.database.writing() as connection:
            connection.execute(gallery_state.update().values(scrubbed_at=state.erased_at))


def erase_people(connection: sa.Connection, condition: sa.ColumnElement[bool]) -> None:
    chosen = sa.select(people.c.id).where(condition)
    theirs = sa.select(photos.c.id, photos.c.person_id).where(photos.c.person_id.in_(chosen))
    connection.execute(erasures.insert().from_select(["photo_id", "person_id"], theirs))
    # The events that recognised them go, and their tracks' others lose the name.
    namings = events.c.person_id.in_(chosen), events.c.similarity.is_not(None)
    connection.execute(events.delete().where(*namings))
    connection.execute(people.delete().where(condition))


def erase_photos(connection: sa.Connection, condition: sa.ColumnElement[bool]) -> None:
    chosen = sa.select(photos.c.id).where(condition)
    connection.execute(erasures.insert().from_select(["photo_id"], chosen))
    connection.execute(photos.delete().where(condition))


def embedding_row(photo_id: int, model: str, vector: Floats) -> dict[str, Any]:
    return {
        "photo_id": photo_id,
        "model": model,
        "code": index.encode(vector),
        "vector": encode_vector(vector),
    }


def _person_id(connection: sa.Connection, name: str) -> int:
    found: int | None = connection.scalar(sa.select(people.c.id).filter_by(key=key_of(name)))
    if found is None:
        raise UnknownPersonError(f"nobody is enrolled as {name}")
    return found


def _add_batch(connection: sa.Connection, records: Sequence[Record]) -> int:
    keys = [key_of(record.name) for record in records]
    ids_by_key = sa.select(people.c.key, people.c.id).where(people.c.key.in_(keys))
    ids = dict(connection.execute(ids_by_key).all())
    newcomers = {
        key: {"key": key, "name": clean_name(record.name)}
        for key, record in zip(keys, records, strict=True)
        if key not in ids
    }
    if newcomers:
        connection.execute(people.insert(), list(newcomers.values()))
        ids = dict(connection.execute(ids_by_key).all())

    theirs = sa.select(photos.c.person_id, photos.c.digest, photos.c.id).where(
        photos.c.person_id.in_(ids.values())
    )
    present = {(person_id, digest) for person_id, digest, _ in connection.execute(theirs)}
    fresh = {
        (ids[key], portrait.digest): portrait
        for key, record in zip(keys, records, strict=True)
        for portrait in record.portraits
        if (ids[key], portrait.digest) not in present
    }
    if not fresh:
        return 0
    connection.execute(
        photos.insert(),
        [
            {
                "person_id": person_id,
                "digest": digest,
                "origin": portrait.origin,
                "quality": portrait.quality,
                "enrolled_at": to_stored(portrait.enrolled_at),
                "crop": portrait.png,
            }
            for (person_id, digest), portrait in fresh.items()
        ],
    )
    if rows := [
        embedding_row(photo_id, model, vector)
        for person_id, digest, photo_id in connection.execute(theirs).all()
        if (person_id, digest) in fresh
        for model, vector in fresh[person_id, digest].embeddings.items()
    ]:
        connection.execute(embeddings.insert(), rows)
    return len(fresh)


def _records(connection: sa.Connection, condition: sa.ColumnElement[bool]) -> Iterator[Record]:
    query = (
        sa.select(people.c.name, photos, embeddings.c.model, embeddings.c.vector)
        .select_from(people.join(photos).outerjoin(embeddings))
        .where(condition)
        .order_by(people.c.key, photos.c.id)
        .execution_options(yield_per=PEOPLE_PER_STATEMENT)
    )
    for name, rows in groupby(connection.execute(query), lambda row: row.name):
        by_photo = groupby(rows, lambda row: row.id)
        yield Record(name, [_portrait(list(models)) for _, models in by_photo])


def _portrait(rows: Sequence[sa.Row[Any]]) -> Portrait:
    photo = rows[0]
    return Portrait(
        png=photo.crop,
        digest=photo.digest,
        origin=photo.origin,
        quality=photo.quality,
        embeddings={row.model: decode_vector(row.vector) for row in rows if row.model},
        enrolled_at=from_stored(photo.enrolled_at),
    )
