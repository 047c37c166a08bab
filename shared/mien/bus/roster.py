"""Which replicas are running, and where. Each says so every second, and is soon forgotten."""

import json
from typing import NamedTuple

from mien.bus.connection import Bus, key
from mien.core.errors import UnavailableError

SERVICES = ("gateway", "detection", "tracking", "embedding", "expression", "verification")
TRAINING_SERVICES = ("training", "worker")
"""A stack works without these."""
ROSTER, DATABASE = key("roster"), key("database")
HEARTBEAT_SECONDS = 1.0
FORGET_SECONDS = 3.5


class Replica(NamedTuple):
    service: str
    address: str
    metrics: str
    """The root of its metrics' URL."""


def announce(bus: Bus, replica: Replica) -> None:
    with bus.use() as redis:
        redis.zadd(ROSTER, {json.dumps(replica): now(bus)})


def withdraw(bus: Bus, replica: Replica) -> None:
    with bus.use() as redis:
        redis.zrem(ROSTER, json.dumps(replica))


def running(bus: Bus, since: float = 0) -> list[Replica]:
    with bus.use() as redis:
        redis.zremrangebyscore(ROSTER, 0, now(bus) - FORGET_SECONDS)
        members = redis.zrangebyscore(ROSTER, since, "+inf")
    return sorted(Replica(*json.loads(member)) for member in members)


def check_database(bus: Bus, identity: str) -> None:
    """Replicas on different databases would each know other people, and lose named events."""
    with bus.use() as redis:
        redis.set(DATABASE, identity, nx=True, px=int(1000 * FORGET_SECONDS))
        if redis.get(DATABASE) not in (None, identity.encode()):
            raise UnavailableError("the services on this Redis use another database than this one")
        redis.pexpire(DATABASE, int(1000 * FORGET_SECONDS))


def now(bus: Bus) -> float:
    """Redis's clock, since the hosts' may disagree."""
    with bus.use() as redis:
        seconds, microseconds = redis.time()
    return float(seconds + microseconds / 1e6)
