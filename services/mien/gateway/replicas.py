"""The gateway's connections to the other services, and its choice among their replicas."""

import logging
import random
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import TypeAlias

import grpc
from google.protobuf.empty_pb2 import Empty
from prometheus_client import Gauge

from mien.bus import roster
from mien.bus.connection import Bus
from mien.core.errors import AccessError, MienError, UnavailableError
from mien.serving.calls import Call
from mien.serving.channels import open_channel
from mien.serving.settings import Credentials
from mien.serving.status import calling
from mien.v1.bus_pb2_grpc import ReplicaStub

log = logging.getLogger(__name__)

PATIENCE_SECONDS = 10  # outlasts a replica's restart
RETRY_SECONDS = 0.2
PING_SECONDS = 2
UNTRIED = "it has not answered yet"

REPLICAS = Gauge("mien_replicas", "The replicas that are running.", ["of"])


@dataclass(eq=False)
class Peer:
    replica: roster.Replica
    channel: grpc.Channel
    calls: int = 0
    cameras: set[int] = field(default_factory=set)
    """Those that are giving results. Like `calls`, they are only this gateway's."""
    problem: str | None = UNTRIED

    @property
    def label(self) -> str:
        return f"the {self.replica.service} service"

    def answers(self) -> bool:
        before = self.problem
        try:
            with calling("it"):
                ReplicaStub(self.channel).Ping(Empty(), PING_SECONDS)
            self.problem = None
        except MienError as error:
            self.problem = "it has another token" if isinstance(error, AccessError) else str(error)
            if before in (None, UNTRIED):
                log.warning(
                    "passing over %s at %s: %s", self.label, self.replica.address, self.problem
                )
        return self.problem is None


Rank: TypeAlias = Callable[[Peer], tuple[int, ...]]
"""A caller's own preference among replicas, lowest first."""


class Replicas:
    """While Redis is away, the last roster stands."""

    def __init__(self, bus: Bus, credentials: Credentials) -> None:
        self._bus = bus
        self._credentials = credentials
        self._peers: dict[roster.Replica, Peer] = {}
        self._lock = threading.Lock()
        self._expected = set(roster.SERVICES)  # and any other, once it has been seen
        self.running: list[roster.Replica] = []

    def refresh(self) -> None:
        running = roster.running(self._bus)
        with self._lock:
            self.running = running
            for replica in set(running) - self._peers.keys():
                if replica.service != "gateway":
                    channel = open_channel(replica.address, self._credentials)
                    self._peers[replica] = Peer(replica, channel)
            for replica in self._peers.keys() - set(running):
                if not self._peers[replica].calls:
                    self._peers.pop(replica).channel.close()
        self._expected.update(replica.service for replica in running)
        for service in self._expected.copy():
            REPLICAS.labels(service).set(self.count(service))

    def probe(self) -> None:
        """Try those that are new or were passed over, so that no call has to wait on them."""
        for peer in list(self._peers.values()):
            if peer.problem:
                with suppress(ValueError):  # its channel was closed meanwhile
                    peer.answers()

    def count(self, service: str) -> int:
        return sum(replica.service == service for replica in self.running)

    def of(self, service: str) -> list[Peer]:
        peers = (self._peers.get(each) for each in self.running if each.service == service)
        return [peer for peer in peers if peer]

    @contextmanager
    def reserve(self, service: str, call: Call, rank: Rank = lambda _: ()) -> Iterator[Peer]:
        """The replica that ranks first, or else is idlest, among those that answer."""
        peer = self._choose(service, call, rank)
        try:
            yield peer
        finally:
            self._release(peer)

    def _choose(self, service: str, call: Call, rank: Rank) -> Peer:
        deadline, tried = time.monotonic() + PATIENCE_SECONDS, list[Peer]()
        problem = "no replica is running"
        while time.monotonic() < deadline:
            call.check()
            if peer := self._take_best(service, rank, tried):
                if peer.answers():  # the roster lists the dead for a few seconds
                    return peer
                self._release(peer)
                tried.append(peer)
                problem = peer.problem or problem
            else:
                time.sleep(RETRY_SECONDS)
                tried.clear()
                with suppress(UnavailableError):
                    self.refresh()
        raise UnavailableError(f"the {service} service is unavailable: {problem}")

    def _take_best(self, service: str, rank: Rank, tried: list[Peer]) -> Peer | None:
        def order(peer: Peer) -> tuple[float, ...]:
            return bool(peer.problem), *rank(peer), peer.calls, random.random()

        with self._lock:
            peer = min(
                (each for each in self.of(service) if each not in tried), key=order, default=None
            )
            if peer:
                peer.calls += 1
            return peer

    def _release(self, peer: Peer) -> None:
        with self._lock:
            peer.calls -= 1
