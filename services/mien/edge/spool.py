"""The events that the stack has yet to confirm. They lie beside the copy of the gallery, so that
forgetting a person reaches them too."""

import logging
from collections.abc import Callable, Sequence

import sqlalchemy as sa
from prometheus_client import Counter

from mien.gateway.event_writer import PAGE, EventWriter, events_after
from mien.pipeline.events import Event
from mien.store.database import Database
from mien.store.schema import events

log = logging.getLogger(__name__)

MOST_EVENTS = 500_000

OVERFLOWED = Counter("mien_edge_overflowed_events", "The oldest events, dropped from a full spool.")


class Spool(EventWriter):
    def __init__(self, database: Database, on_stored: Callable[[], None]) -> None:
        self._on_stored = on_stored
        self._is_overflowing = False
        super().__init__(database)

    def store(self, batch: Sequence[Event]) -> None:
        super().store(batch)
        last = sa.select(sa.func.max(events.c.cursor)).scalar_subquery()
        if dropped := self._delete_through(last - MOST_EVENTS):
            OVERFLOWED.inc(dropped)
            if not self._is_overflowing:
                log.warning("the spool has %d events; the oldest are being dropped", MOST_EVENTS)
        self._is_overflowing = dropped > 0
        self._on_stored()

    def oldest(self) -> tuple[list[Event], int]:
        """A page of events, and how many more there are."""
        with self._database.reading() as connection:
            page = events_after(connection, 0)
            count = sa.select(sa.func.count()).select_from(events)
            return page, connection.execute(count).scalar_one() - PAGE if len(page) == PAGE else 0

    def confirm(self, last: Event) -> None:
        self._delete_through(last.cursor)

    def _delete_through(self, cursor: int | sa.ColumnElement[int]) -> int:
        with self._database.writing() as connection:
            return connection.execute(events.delete().where(events.c.cursor <= cursor)).rowcount
