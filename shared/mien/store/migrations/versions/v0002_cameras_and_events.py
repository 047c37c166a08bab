"""The stack's cameras and their events."""

import secrets

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

PERSONAL_COLUMNS = {
    "people": ("name", "key"),
    "photos": ("digest", "origin", "crop"),
    "embeddings": ("code", "vector"),
}


def upgrade() -> None:
    op.create_table(
        "cameras",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("key", sa.Text, nullable=False, unique=True),
        sa.Column("address", sa.Text, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "events",
        sa.Column(
            "cursor",
            sa.BigInteger().with_variant(sa.Integer, "sqlite"),
            primary_key=True,
            autoincrement=False,
        ),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("camera", sa.Text, nullable=False),
        sa.Column("run", sa.Text, nullable=False),
        sa.Column("track", sa.BigInteger, nullable=False),
        sa.Column("at", sa.DateTime, nullable=False, index=True),
        sa.Column(
            "person_id", sa.Integer, sa.ForeignKey("people.id", ondelete="SET NULL"), index=True
        ),
        sa.Column("similarity", sa.Float),
    )
    state = op.create_table(
        "event_state",
        sa.Column("last", sa.BigInteger, nullable=False),
        sa.Column("expired", sa.BigInteger, nullable=False),
    )
    op.bulk_insert(state, [{"last": 0, "expired": 0}])
    identity = op.create_table("identity", sa.Column("name", sa.Text, nullable=False))
    op.bulk_insert(identity, [{"name": secrets.token_hex(16)}])

    if op.get_bind().dialect.name == "postgresql":
        # The planner's statistics are samples of the rows, which would outlive a `forget`.
        for table, columns in PERSONAL_COLUMNS.items():
            for column in columns:
                op.execute(f"ALTER TABLE {table} ALTER {column} SET STATISTICS 0")
