"""Events as rows of SQL."""

from collections import deque
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from prometheus_client import Counter

from mien.pipeline.events import Event, EventKind
from mien.serving.chores import Chore
from mien.store.database import Database
from mien.store.schema import event_state, events, people
from mien.store.times import from_stored, to_stored
from mien.verification.names import key_of

PAGE = 500
MOST_UNWRITTEN = 100_000

STORED = Counter("mien_events", "Events that were stored.", ["kind"])
LOST = Counter("mien_events_lost", "Events dropped while the database was away for too long.")


class EventWriter:
    """Writes on a thread of its own, so that a busy database holds up no camera."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._unwritten: deque[Event] = deque()
        for kind in EventKind:
            STORED.labels(kind.value)
        self._writer = Chore("storing events", self._write, pause=1)

    def record(self, happened: Iterable[Event]) -> None:
        for event in happened:
            if len(self._unwritten) < MOST_UNWRITTEN:
                self._unwritten.append(event)
                self._writer.wake()
            else:
                LOST.inc()

    def store(self, batch: Sequence[Event]) -> None:
        """On disk when this returns. An event that is there already is not stored again."""
        with self._database.writing() as connection:
            stored = _insert(connection, batch)
        for kind in stored:
            STORED.labels(kind).inc()

    def close(self) -> None:
        if self._writer.close():
            self._write()

    def _write(self) -> None:
        while batch := [self._unwritten[at] for at in range(min(len(self._unwritten), PAGE))]:
            self.store(batch)
            for _ in batch:
                self._unwritten.popleft()


def events_after(
    connection: sa.Connection, cursor: int, cameras: Sequence[str] = ()
) -> list[Event]:
    """One page, oldest first."""
    query = sa.select(events, people.c.name).outerjoin(people).where(events.c.cursor > cursor)
    if cameras:
        query = query.where(events.c.camera.in_(cameras))
    return list(map(_event_of, connection.execute(query.order_by(events.c.cursor).limit(PAGE))))


def _insert(connection: sa.Connection, batch: Sequence[Event]) -> list[str]:
    """Gives the kinds of those that were new."""
    advance = event_state.update().values(last=event_state.c.last + len(batch))
    first = connection.execute(advance.returning(event_state.c.last)).scalar_one() - len(batch) + 1
    # A frame brings a track at most one event of each kind, so these four tell events apart.
    marks = [(each.run, each.track, each.kind.value, to_stored(each.at)) for each in batch]
    same_time = sa.select(*events.c["run", "track", "kind", "at"]).where(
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
