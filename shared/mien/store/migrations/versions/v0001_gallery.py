"""People, their photos and their embeddings."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "people",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("key", sa.Text, nullable=False, unique=True),
    )
    op.create_table(
        "photos",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column(
            "person_id", sa.Integer, sa.ForeignKey("people.id", ondelete="CASCADE"), nullable=False
        ),
        sa.Column("digest", sa.LargeBinary, nullable=False),
        sa.Column("origin", sa.Text, nullable=False),
        sa.Column("quality", sa.Float, nullable=False),
        sa.Column("enrolled_at", sa.DateTime, nullable=False),
        sa.Column("crop", sa.LargeBinary, nullable=False),
        sa.UniqueConstraint("person_id", "digest"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "embeddings",
        sa.Column(
            "photo_id", sa.Integer, sa.ForeignKey("photos.id", ondelete="CASCADE"), primary_key=True
        ),
        sa.Column("model", sa.Text, primary_key=True),
        sa.Column("code", sa.LargeBinary, nullable=False),
        sa.Column("vector", sa.LargeBinary, nullable=False),
    )
    op.create_index("embedding_codes", "embeddings", ["model", "photo_id", "code"])
    op.create_table(
        "erasures",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("photo_id", sa.Integer, nullable=False),
    )
    state = op.create_table(
        "gallery_state",
        sa.Column("revision", sa.Integer, nullable=False),
        sa.Column("erased_at", sa.Integer, nullable=False),
        sa.Column("scrubbed_at", sa.Integer, nullable=False),
    )
    op.bulk_insert(state, [{"revision": 0, "erased_at": 0, "scrubbed_at": 0}])
