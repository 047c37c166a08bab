"""The cameras' events, in SQL, in one order that every gateway shares."""

import threading
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

import sqlalchemy as sa
from prometheus_client import Counter

from mien.core.errors import CursorError
from mien.pipeline.events import Event, EventKind
from mien.serving.calls import Call
from mien.serving.chores import Chore
from mien.store.database import Database
from mien.store.schema import event_state, events, people
from mien.store.times import from_stored, to_stored
from mien.verification.names import key_of

PAGE = 500
MOST_UNWRITTEN = 100_000
POLL_SECONDS = 0.25  # for the events of other gateways
EXPIRY_SECONDS = 60

STORED = Counter("mien_events", "Events that were stored.", ["kind"])
LOST = Counter("mien_events_lost", "Events dropped while the database was away for too long.")


class EventLog:
    """Writes on a thread of its own, so that a busy database holds up no camera."""

    def __init__(self, database: Database, kept: timedelta) -> None:
        self._database = database
        self._kept = kept
        self._unwritten: deque[Event] = deque()
        self._written = threading.Event()
        for kind in EventKind:
            STORED.labels(kind.value)
        self._writer = Chore("storing events", self._write, pause=1)
        self._expirer = Chore("expiring events", self.expire, EXPIRY_SECONDS, EXPIRY_SECONDS)

    def record(self, happened: Iterable[Event]) -> None:
        for event in happened:
            if len(self._unwritten) < MOST_UNWRITTEN:
                self._unwritten.append(event)
                self._writer.wake()
            else:
                LOST.inc()

    def store(self, batch: Sequence[Event]) -> None:
        """On disk when this returns. An event that is there already is not stored again."""
        if not batch:
            return
        with self._database.writing() as connection:
            stored = _insert(connection, batch)
        for kind in stored:
            STORED.labels(kind).inc()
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
        if self._writer.close():
            self._write()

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
            query = (
                sa.select(events, people.c.name).outerjoin(people).where(events.c.cursor > after)
            )
            if cameras:
                query = query.where(events.c.camera.in_(cameras))
            rows = connection.execute(query.order_by(events.c.cursor).limit(PAGE))
            page = [_event_of(row) for row in rows]
        return page, page[-1].cursor if len(page) == PAGE else last

    def _write(self) -> None:
        while batch := [self._unwritten[at] for at in range(min(len(self._unwritten), PAGE))]:
            self.store(batch)
            for _ in batch:
                self._unwritten.popleft()


def _insert(connection: sa.Connection, batch: Sequence[Event]) -> list[str]:
    """Gives the kinds of those that were new."""
    advance = event_state.update().values(last=event_state.c.last + len(batch))
    first = connection.execute(advance.returning(event_state.c.last)).scalar_one() - len(batch) + 1
    # A frame brings a track at most one event of each kind, so these four tell events apart.
    marks = [(each.run, each.track, each.kind.value, to_stored(each.at)) for each in batch]
    same_time = sa.select(events.c["run", "track", "kind", "at"]).where(
        events.c.at.in_({at for *_, at in marks})
    )
    present = set(map(tuple, connection.execute(same_time)))
    keys = {event.person: key_of(event.person) for event in batch if event.person}
    enrolled = sa.select(people.c.key, people.c.id).where(people.c.key.in_(keys.values()))
    ids = dict(connection.execute(enrolled).all())
    rows = []
    for cursor, (event, mark) in enumerate(zip(batch, marks, strict=True), first):
        person_id = ids.get(keys[event.person]) if event.person else None
        is_forgotten = event.kind is EventKind.PERSON_NAMED and not person_id
        if mark not in present and not is_forgotten:
            rows.append(
                {
                    "cursor": cursor,
                    "kind": event.kind.value,
                    "camera": event.camera,
                    "run": event.run,
                    "track": event.track,
                    "at": to_stored(event.at),
                    "person_id": person_id,
                    "similarity": event.similarity,
                    "expression": event.expression,
                    "stored_at": to_stored(datetime.now(UTC)),
                }
            )
    if rows:
        connection.execute(events.insert(), rows)
    return [str(row["kind"]) for row in rows]


def _event_of(row: sa.Row[Any]) -> Event:
    at = from_stored(row.at)
    return Event(
        EventKind(row.kind),
        row.camera,
        row.run,
        row.track,
        at,
        row.name,
        row.similarity,
        row.cursor,
        row.expression,
    )
