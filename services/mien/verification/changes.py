"""What a copy of the gallery lacks, for an edge agent to catch up with."""

from collections.abc import Iterator

import sqlalchemy as sa

from mien.store.schema import embeddings, erasures, gallery_state, identity, people, photos
from mien.v1.edge_pb2 import CopiedPhoto, GalleryChanges, GalleryPosition

PHOTOS_PER_PAGE = 2000
CROPS_PER_PAGE = 32  # the agent has to embed these, and hears of no erasure until it has


def changes_since(connection: sa.Connection, copy: GalleryPosition) -> GalleryChanges:
    now = GalleryPosition(
        identity=connection.execute(identity.select()).scalar_one(),
        model=copy.model,
        revision=connection.scalar(sa.select(gallery_state.c.revision)),
        last_erasure=connection.scalar(sa.select(sa.func.max(erasures.c.id))),
    )
    if copy.identity != now.identity or copy.revision > now.revision:
        changes = GalleryChanges(start_over=True, position=now)
    else:
        now.last_photo = copy.last_photo
        erased = connection.execute(
            erasures.select().where(erasures.c.id > copy.last_erasure)
        ).all()
        renamed = sa.select(people.c.id, people.c.name).where(people.c.renamed_at > copy.revision)
        changes = GalleryChanges(
            forgotten_people={row.person_id for row in erased if row.person_id},
            removed_photos=[row.photo_id for row in erased if not row.person_id],
            renamed=dict(connection.execute(renamed).all()),
            position=now,
        )
    changes.added.extend(_photos_after(connection, now.last_photo, copy.model))
    if changes.added:
        changes.position.last_photo, changes.more = changes.added[-1].id, True
    return changes


def alters_names(changes: GalleryChanges) -> bool:
    return bool(changes.start_over or changes.forgotten_people or changes.renamed)


def _photos_after(connection: sa.Connection, last: int, model: str) -> Iterator[CopiedPhoto]:
    own = (embeddings.c.photo_id == photos.c.id) & (embeddings.c.model == model)
    page = (
        sa.select(photos.c.id, people.c.id, people.c.name, embeddings.c.vector)
        .select_from(photos.join(people).outerjoin(embeddings, own))
        .where(photos.c.id > last)
        .order_by(photos.c.id)
        .limit(PHOTOS_PER_PAGE)
    )
    crops = 0
    for photo_id, person_id, name, vector in connection.execute(page).all():
        photo = CopiedPhoto(id=photo_id, person_id=person_id, name=name, vector=vector)
        if vector is None:
            if (crops := crops + 1) > CROPS_PER_PAGE:
                return
            photo.png = connection.execute(sa.select(photos.c.crop).filter_by(id=photo_id)).one()[0]
        yield photo
