"""What an edge agent needs to follow the gallery, and to report late."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("people", sa.Column("renamed_at", sa.Integer))
    op.create_index("ix_people_renamed_at", "people", ["renamed_at"])
    op.add_column("erasures", sa.Column("person_id", sa.Integer))
    op.add_column("events", sa.Column("stored_at", sa.DateTime))
    op.create_table(
        "upstream",
        sa.Column("identity", sa.Text, nullable=False),
        sa.Column("model", sa.Text, nullable=False),
        sa.Column("revision", sa.Integer, nullable=False),
        sa.Column("last_photo", sa.Integer, nullable=False),
        sa.Column("last_erasure", sa.Integer, nullable=False),
    )
