"""Times are stored as UTC without a zone, so that no database's own zone can shift them."""

from datetime import UTC, datetime


def to_stored(moment: datetime) -> datetime:
    return moment.astimezone(UTC).replace(tzinfo=None)


def from_stored(moment: datetime) -> datetime:
    return moment.replace(tzinfo=UTC)
