"""What the bus reports: how long entries wait, and those that it had to give up."""

import logging
import time

from prometheus_client import Counter, Histogram

from mien.bus.connection import Bus, key
from mien.serving.calls import SECONDS

log = logging.getLogger(__name__)

DEAD_LETTERS = key("dead-letters")
MOST_DEAD_LETTERS = 1000

LAG = Histogram(
    "mien_queue_lag_seconds", "How long entries waited on the bus.", ["queue"], buckets=SECONDS
)
BURIED = Counter("mien_dead_letters", "Entries that were given up.", ["queue"])
RECLAIMED = Counter("mien_reclaimed", "Entries taken over from a silent worker.", ["queue"])


def note_lag(queue: str, sent: bytes) -> None:
    LAG.labels(queue).observe(max(time.time() - float(sent), 0))


def bury(bus: Bus, queue: str, entry: bytes, reason: object) -> None:
    """Record what was given up, but not its contents, which may be someone's face."""
    log.warning("%s: gave up entry %s: %s", queue, entry.decode(), reason)
    BURIED.labels(queue).inc()
    with bus.use() as redis:
        letter = {"queue": queue, "entry": entry, "reason": str(reason)}
        redis.xadd(DEAD_LETTERS, letter, maxlen=MOST_DEAD_LETTERS, approximate=False)
