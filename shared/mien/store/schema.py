"""The tables as they are today. A change here needs a migration, and a new `VERSION`."""

import sqlalchemy as sa

VERSION = "0006"
LARGEST_ID = 2**31 - 1  # PostgreSQL refuses to compare one with more

metadata = sa.MetaData()

people = sa.Table(
    "people",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("key", sa.Text, nullable=False, unique=True),  # the name, without its letter case
    sa.Column("renamed_at", sa.Integer, index=True),  # the gallery's revision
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
    sa.Column("person_id", sa.Integer),  # if the whole person was forgotten
)

# One row. Every writer updates it first, which makes writers take turns.
gallery_state = sa.Table(
    "gallery_state",
    metadata,
    sa.Column("revision", sa.Integer, nullable=False),
    sa.Column("erased_at", sa.Integer, nullable=False),  # the revision of the last erasure
    sa.Column("scrubbed_at", sa.Integer, nullable=False),  # the last one gone from the files
)

# One row in an edge agent's copy of a gallery, and none elsewhere: a mien.v1.GalleryPosition.
upstream = sa.Table(
    "upstream",
    metadata,
    sa.Column("identity", sa.Text, nullable=False),
    sa.Column("model", sa.Text, nullable=False),
    sa.Column("revision", sa.Integer, nullable=False),
    sa.Column("last_photo", sa.Integer, nullable=False),
    sa.Column("last_erasure", sa.Integer, nullable=False),
)

# An id is never used again, so a lease on a removed camera cannot pass to a new one.
cameras = sa.Table(
    "cameras",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("key", sa.Text, nullable=False, unique=True),  # the name, without its letter case
    sa.Column("address", sa.Text, nullable=False),  # with its password
    sa.Column("expression", sa.Boolean, nullable=False, server_default=sa.false()),
    sqlite_autoincrement=True,
)

events = sa.Table(
    "events",
    metadata,
    # SQLite's own row key is 64 bits wide, but only under the name INTEGER.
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
    sa.Column("at", sa.DateTime, nullable=False, index=True),  # UTC
    sa.Column("person_id", sa.ForeignKey("people.id", ondelete="SET NULL"), index=True),
    sa.Column("similarity", sa.Float),
    sa.Column("expression", sa.Text),
    sa.Column("stored_at", sa.DateTime),  # UTC; null stands for `at`
)

# One row. Writers take their cursors from it, and so commit them in order.
event_state = sa.Table(
    "event_state",
    metadata,
    sa.Column("last", sa.BigInteger, nullable=False),
    sa.Column("expired", sa.BigInteger, nullable=False),  # the last cursor that has expired
)

# One row: a random name, by which services tell that they share this database.
identity = sa.Table("identity", metadata, sa.Column("name", sa.Text, nullable=False))

models = sa.Table(
    "models",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),  # the model's version
    sa.Column("card", sa.JSON, nullable=False),
    sa.Column("onnx", sa.LargeBinary, nullable=False),
    sqlite_autoincrement=True,
)

# A kind's last row names its active model, and a rollback deletes it. Null is Mien's own model.
activations = sa.Table(
    "activations",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("model_id", sa.ForeignKey("models.id")),
    sa.Column("kind", sa.Text, nullable=False, server_default="expression"),
)

uploads = sa.Table(
    "uploads",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("name", sa.Text),  # null until all of its parts are there
    sa.Column("expires_at", sa.DateTime, nullable=False),  # UTC; an unfinished job keeps it longer
    sqlite_autoincrement=True,
)

# An upload's arrays, in pieces, so that storing one never holds up other writers for long.
upload_parts = sa.Table(
    "upload_parts",
    metadata,
    sa.Column("upload_id", sa.ForeignKey("uploads.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("column", sa.Text, primary_key=True),
    sa.Column("start", sa.Integer, primary_key=True),
    sa.Column("rows", sa.LargeBinary, nullable=False),  # NumPy's .npy
)

jobs = sa.Table(
    "jobs",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("recipe", sa.Text, nullable=False),
    sa.Column("options", sa.JSON, nullable=False),
    sa.Column("upload_id", sa.ForeignKey("uploads.id", ondelete="SET NULL")),
    sa.Column("data", sa.Text, nullable=False),
    sa.Column("state", sa.Text, nullable=False, index=True),
    sa.Column("submitted_at", sa.DateTime, nullable=False),  # UTC
    sa.Column("attempts", sa.Integer, nullable=False),  # only the latest may write to the row
    sa.Column("beats", sa.Integer, nullable=False),  # grows while an attempt lives
    sa.Column("deaths", sa.Integer, nullable=False),  # of attempts, since the last whole epoch
    sa.Column("epochs_done", sa.Float, nullable=False),
    sa.Column("score", sa.Float),
    sa.Column("error", sa.Text),
    sa.Column("model", sa.Text),
    sa.Column("report", sa.LargeBinary),  # a mien.v1.Report
    sqlite_autoincrement=True,
)
