"""The gallery as one embedder sees it, kept current with every process that changes it."""

import logging
import threading
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import sqlalchemy as sa

from mien.core.arrays import Floats
from mien.core.stages import Embedder
from mien.shelf.models import check_not_removed
from mien.store.schema import embeddings, erasures, gallery_state, people, photos
from mien.verification.gallery import Gallery, embedding_row
from mien.verification.index import FaceIndex
from mien.verification.records import decode_crop, decode_vector

log = logging.getLogger(__name__)

SHORTLIST = 16
CROPS_PER_COMMIT = 64

_REVISION = sa.select(gallery_state.c.revision)
_CANDIDATES = (
    sa.select(people.c.name, embeddings.c.vector)
    .select_from(embeddings.join(photos).join(people))
    .where(embeddings.c.model == sa.bindparam("model"))
    .where(embeddings.c.photo_id.in_(sa.bindparam("ids", expanding=True)))
)


class Neighbour(NamedTuple):
    person: str
    similarity: float


class GallerySearch:
    """The index only proposes. Names and exact similarities always come from the database."""

    def __init__(self, gallery: Gallery, embedder: Embedder, dimensions: int) -> None:
        self._gallery = gallery
        self._embedder = embedder
        self.model_id = embedder.model_id
        self.dimensions = dimensions
        self._index = FaceIndex(dimensions)
        self._lock = threading.RLock()
        self._revision = -1
        self._last_photo = self._last_erasure = 0
        self._own = embeddings.c.model == embedder.model_id
        self.refresh()

    def __len__(self) -> int:
        return len(self._index)

    def nearest(self, embedding: Floats) -> list[Neighbour]:
        """The nearest few people, each by their nearest photo, best first."""
        if (candidates := self._candidates(embedding, unless_stale=True)) is None:
            self.refresh()
            candidates = self._candidates(embedding, unless_stale=False) or []
        vectors = decode_vector(b"".join(vector for _, vector in candidates))
        similarities = vectors.reshape(-1, len(embedding)) @ embedding
        best: dict[str, float] = {}
        for row in (-similarities).argsort(kind="stable").tolist():
            best.setdefault(candidates[row][0], float(similarities[row]))
        return [Neighbour(*entry) for entry in best.items()]

    def _candidates(
        self, embedding: Floats, *, unless_stale: bool
    ) -> Sequence[tuple[str, bytes]] | None:
        """The shortlist's names and vectors. One transaction also tells if the index is stale."""
        with self._gallery.database.reading() as connection:
            revision = connection.execute(_REVISION).scalar_one()
            with self._lock:
                if unless_stale and revision > self._revision:
                    return None
                ids = self._index.shortlist(embedding, SHORTLIST).tolist()
            wanted = {"model": self.model_id, "ids": ids}
            return connection.execute(_CANDIDATES, wanted).all()

    def refresh(self) -> int:
        """Take in what has changed, and give the gallery's revision."""
        with self._lock:
            while not self._catch_up():
                self._embed_missing()
            return self._revision

    def _catch_up(self) -> bool:
        """Bring the index up to date, unless some photo has no embedding from this model."""
        with self._gallery.database.reading() as connection:
            revision = connection.execute(_REVISION).scalar_one()
            if revision == self._revision:
                return True
            check_not_removed(connection, self.model_id)
            new_codes = (
                sa.select(embeddings.c.photo_id, embeddings.c.code)
                .where(self._own, embeddings.c.photo_id > self._last_photo)
                .order_by(embeddings.c.photo_id)
                .execution_options(yield_per=500)
            )
            ids: list[int] = []
            codes = bytearray()
            for rows in connection.execute(new_codes).partitions():
                some_ids, some_codes = zip(*rows, strict=True)
                ids += some_ids
                codes += b"".join(some_codes)
            if len(ids) < self._count_new_photos(connection):
                return False
            erased = connection.execute(
                sa.select(erasures).where(erasures.c.id > self._last_erasure)
            ).all()
        self._index.remove(np.array([row.photo_id for row in erased], np.int64))
        if ids:
            self._index.add(np.array(ids), bytes(codes))
            self._last_photo = ids[-1]
        self._last_erasure = max((row.id for row in erased), default=self._last_erasure)
        self._revision = revision
        return True

    def _count_new_photos(self, connection: sa.Connection) -> int:
        count = sa.select(sa.func.count()).select_from(photos)
        if self._last_photo:  # without a condition, the count need not touch the crops' pages
            count = count.where(photos.c.id > self._last_photo)
        return connection.execute(count).scalar_one()

    def _embed_missing(self) -> None:
        """Embed the kept crops, in small commits, so that an interrupted run resumes."""
        model = self.model_id
        log.info("Embedding the gallery's photos with %s", model)
        unembedded = ~sa.exists().where(self._own, embeddings.c.photo_id == photos.c.id)
        missing = sa.select(photos.c.id, photos.c.crop).where(unembedded).order_by(photos.c.id)
        done = self._last_photo
        while True:
            with self._gallery.database.reading() as connection:
                batch = missing.where(photos.c.id > done).limit(CROPS_PER_COMMIT)
                crops = dict(connection.execute(batch).all())
            if not crops:
                return
            pixels = np.array([decode_crop(png) for png in crops.values()])
            vectors = dict(zip(crops, self._embedder.embed(pixels, mirrored=True), strict=True))
            with self._gallery.writing() as connection:
                check_not_removed(connection, model)
                # Another process may have embedded or erased some of them meanwhile.
                wanted = sa.select(photos.c.id).where(unembedded, photos.c.id.in_(vectors))
                for photo_id in connection.scalars(wanted).all():
                    row = embedding_row(photo_id, model, vectors[photo_id])
                    connection.execute(embeddings.insert(), row)
            done = max(crops)
