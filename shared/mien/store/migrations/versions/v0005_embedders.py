"""Embedders among the user's models."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    kind = sa.Column("kind", sa.Text, nullable=False, server_default="expression")
    op.add_column("activations", kind)
