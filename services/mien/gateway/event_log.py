"""The cameras' events, in SQL, in one order that every gateway shares."""

import threading
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta

import sqlalchemy as sa

from mien.core.errors import CursorError
from mien.gateway.event_writer import PAGE, EventWriter, events_after
from mien.pipeline.events import Event
from mien.serving.calls import Call
from mien.serving.chores import Chore
from mien.store.database import Database
from mien.store.schema import event_state, events
from mien.store.times import to_stored

POLL_SECONDS = 0.25  # for the events of other gateways
EXPIRY_SECONDS = 60


class EventLog(EventWriter):
    def __init__(self, database: Database, kept: timedelta) -> None:
        self._kept = kept
        self._written = threading.Event()
        super().__init__(database)
        self._expirer = Chore("expiring events", self.expire, EXPIRY_SECONDS, EXPIRY_SECONDS)

    def store(self, batch: Sequence[Event]) -> None:
        super().store(batch)
        written, self._written = self._written, threading.Event()
        written.set()

    def follow(
        self, after: int | None, cameras: Sequence[str], call: Call
    ) -> Iterator[tuple[list[Event], int]]:
        """Pages of events, each with the cursor that it reaches. The first comes at once."""
        told = None
        while not call.is_over:
            written = self._written
            page, after = self._read(after, cameras)
            if after != told:
                yield page, (told := after)
            if len(page) < PAGE:
                written.wait(POLL_SECONDS)

    def mentions(self, camera: str) -> bool:
        with self._database.reading() as connection:
            return connection.execute(
                sa.select(sa.exists().where(events.c.camera == camera))
            ).scalar_one()

    def expire(self) -> None:
        """By when they were stored, since an agent may report late, or have a wrong clock."""
        stored_at = sa.func.coalesce(events.c.stored_at, events.c.at)
        is_recent = stored_at >= to_stored(datetime.now(UTC) - self._kept)
        first_kept = sa.select(events.c.cursor).where(is_recent).order_by(events.c.cursor).limit(1)
        with self._database.reading() as connection:
            kept = connection.scalar(first_kept)
            before = sa.true() if kept is None else events.c.cursor < kept
            through = connection.scalar(sa.select(sa.func.max(events.c.cursor)).where(before))
        if through:
            with self._database.writing() as connection:
                behind = event_state.c.expired < through
                connection.execute(event_state.update().where(behind).values(expired=through))
                connection.execute(events.delete().where(events.c.cursor <= through))

    def close(self) -> None:
        self._expirer.close()
        super().close()

    def _read(self, after: int | None, cameras: Sequence[str]) -> tuple[list[Event], int]:
        with self._database.reading() as connection:
            last, expired = connection.execute(event_state.select()).one()
            if after is None or after == last:
                return [], last
            if after > last or 0 < after < expired:
                raise CursorError(
                    f"cannot go on from cursor {after}: the events that are kept lie between "
                    f"{expired} and {last}; use 0 for the oldest"
                )
            page = events_after(connection, after, cameras)
        return page, page[-1].cursor if len(page) == PAGE else last
