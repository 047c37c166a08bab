"""An agent's copy of the stack's gallery: names and vectors, and no pictures."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

import numpy as np
import sqlalchemy as sa

from mien.core.arrays import Floats
from mien.core.stages import Embedder
from mien.store.schema import embeddings, people, photos, upstream
from mien.store.times import to_stored
from mien.v1.edge_pb2 import CopiedPhoto, GalleryChanges, GalleryPosition
from mien.verification.gallery import Gallery, embedding_row, erase_people, erase_photos
from mien.verification.names import key_of
from mien.verification.records import decode_crop, decode_vector


class GalleryCopy:
    """People keep the stack's ids. A photo has the stack's id in the place of its digest."""

    def __init__(self, gallery: Gallery, embedder: Embedder, model: str) -> None:
        """`model` is the stack's name for the embedder's vectors."""
        self._gallery = gallery
        self._embedder = embedder
        self._model = model
        if self.position().model != model:  # the people stay, and with them the spool's names
            with gallery.erasing() as connection:
                erase_photos(connection, sa.true())
                connection.execute(upstream.update().values(model=model, last_photo=0))

    def position(self) -> GalleryPosition:
        with self._gallery.database.reading() as connection:
            row = connection.execute(upstream.select()).first()
        return GalleryPosition(**row._asdict()) if row else GalleryPosition(model=self._model)

    def apply(self, changes: GalleryChanges) -> None:
        """All of them or none."""
        vectors = list(map(self._vector_of, changes.added))
        erases = changes.start_over or changes.forgotten_people or changes.removed_photos
        with (self._gallery.erasing if erases else self._gallery.writing)() as connection:
            if changes.start_over:
                erase_people(connection, sa.true())
            for person_id in changes.forgotten_people:
                erase_people(connection, people.c.id == person_id)
            for photo_id in changes.removed_photos:
                erase_photos(connection, photos.c.digest == _digest(photo_id))
            _rename(connection, changes.renamed)
            if changes.added:
                self._add(connection, changes.added, vectors)
            reached = {each.name: getattr(changes.position, each.name) for each in upstream.c}
            connection.execute(upstream.delete())
            connection.execute(upstream.insert(), reached)

    def _vector_of(self, photo: CopiedPhoto) -> Floats:
        if photo.vector:
            return decode_vector(photo.vector)
        return np.ravel(self._embedder.embed(decode_crop(photo.png)[None], mirrored=True))

    def _add(
        self, connection: sa.Connection, added: Sequence[CopiedPhoto], vectors: list[Floats]
    ) -> None:
        names = {photo.person_id: photo.name for photo in added}
        connection.execute(
            people.insert().prefix_with("OR IGNORE"),
            [{"id": number, "name": name, "key": key_of(name)} for number, name in names.items()],
        )
        blank = {
            "origin": "",
            "quality": 0,
            "crop": b"",
            "enrolled_at": to_stored(datetime.now(UTC)),
        }
        ids = connection.scalars(
            photos.insert().returning(photos.c.id, sort_by_parameter_order=True),
            [blank | {"person_id": each.person_id, "digest": _digest(each.id)} for each in added],
        )
        model = self._embedder.model_id
        rows = [embedding_row(id_, model, each) for id_, each in zip(ids, vectors, strict=True)]
        connection.execute(embeddings.insert(), rows)


def _rename(connection: sa.Connection, names: Mapping[int, str]) -> None:
    """In two steps, since two people may have swapped names. No real key has a tab."""
    for number in names:
        connection.execute(people.update().filter_by(id=number).values(key=f"\t{number}"))
    for number, name in names.items():
        connection.execute(people.update().filter_by(id=number).values(name=name, key=key_of(name)))


def _digest(photo_id: int) -> bytes:
    return photo_id.to_bytes(8)
