"""The tables as they are today. A change here needs a migration, and a new `VERSION`."""

import sqlalchemy as sa

VERSION = "0001"

metadata = sa.MetaData()

people = sa.Table(
    "people",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("key", sa.Text, nullable=False, unique=True),  # the name, without its letter case
)

# Ids only grow, so a reader catches up by asking for those past the last that it saw.
photos = sa.Table(
    "photos",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("person_id", sa.ForeignKey("people.id", ondelete="CASCADE"), nullable=False),
    sa.Column("digest", sa.LargeBinary, nullable=False),  # of the crop's pixels
    sa.Column("origin", sa.Text, nullable=False),  # the file's name, without its folder
    sa.Column("quality", sa.Float, nullable=False),
    sa.Column("enrolled_at", sa.DateTime, nullable=False),  # UTC
    sa.Column("crop", sa.LargeBinary, nullable=False),  # PNG, aligned, 112x112
    sa.UniqueConstraint("person_id", "digest"),
    sqlite_autoincrement=True,
)

embeddings = sa.Table(
    "embeddings",
    metadata,
    sa.Column("photo_id", sa.ForeignKey("photos.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("model", sa.Text, primary_key=True),
    sa.Column("code", sa.LargeBinary, nullable=False),  # the vector at two bits a number
    sa.Column("vector", sa.LargeBinary, nullable=False),  # little-endian float32, length one
    # Opening a gallery reads this index alone, a tenth of the table's size.
    sa.Index("embedding_codes", "model", "photo_id", "code"),
)

# Tells other processes what to drop from their index. It holds nothing but numbers.
erasures = sa.Table(
    "erasures",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("photo_id", sa.Integer, nullable=False),
)

# One row. Every writer updates it first, which makes writers take turns.
gallery_state = sa.Table(
    "gallery_state",
    metadata,
    sa.Column("revision", sa.Integer, nullable=False),
    sa.Column("erased_at", sa.Integer, nullable=False),  # the revision of the last erasure
    sa.Column("scrubbed_at", sa.Integer, nullable=False),  # the last one gone from the files
)
