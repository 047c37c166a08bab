"""The gateway's connections to the other services, and its choice among their replicas."""

import random
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

import grpc
from prometheus_client import Gauge

from mien.bus import roster
from mien.bus.connection import Bus
from mien.core.errors import UnavailableError
from mien.serving.calls import Call
from mien.serving.channels import is_ready, open_channel
from mien.serving.settings import Credentials

PATIENCE_SECONDS = 10  # outlasts a replica's restart
RETRY_SECONDS = 0.2

REPLICAS = Gauge("mien_replicas", "The replicas that are running.", ["of"])


@dataclass(eq=False)
class Peer:
    service: str
    channel: grpc.Channel
    load: Counter[str] = field(default_factory=Counter)
    """This gateway's calls in progress, by their purpose."""

    @property
    def label(self) -> str:
        return f"the {self.service} service"


class Replicas:
    """While Redis is away, the last roster stands."""

    def __init__(self, bus: Bus, credentials: Credentials) -> None:
        self._bus = bus
        self._credentials = credentials
        self._peers: dict[roster.Replica, Peer] = {}
        self._lock = threading.Lock()
        self.running: list[roster.Replica] = []

    def refresh(self) -> None:
        running = roster.running(self._bus)
        with self._lock:
            self.running = running
            for replica, peer in list(self._peers.items()):
                if replica not in running and not peer.load.total():
                    self._peers.pop(replica).channel.close()
        for service in roster.SERVICES:
            REPLICAS.labels(service).set(self.count(service))

    def count(self, service: str) -> int:
        return sum(replica.service == service for replica in self.running)

    @contextmanager
    def reserve(self, service: str, purpose: str, call: Call) -> Iterator[Peer]:
        """The replica with least of this kind of work, among those that answer."""
        peer = self._choose(service, purpose, call)
        try:
            yield peer
        finally:
            self._release(peer, purpose)

    def has_idler(self, peer: Peer, purpose: str) -> bool:
        """Whether moving some work from this replica to another would make them more even."""
        with self._lock:
            idlers = self._peers_of(peer.service)
            idlers = [each for each in idlers if each.load[purpose] < peer.load[purpose] - 1]
        return any(is_ready(each.channel) for each in idlers)

    def _choose(self, service: str, purpose: str, call: Call) -> Peer:
        deadline, silent = time.monotonic() + PATIENCE_SECONDS, list[Peer]()
        while time.monotonic() < deadline:
            call.check()
            if peer := self._take_idlest(service, purpose, silent):
                if is_ready(peer.channel):  # the roster lists the dead for a few seconds
                    return peer
                self._release(peer, purpose)
                silent.append(peer)
            else:
                time.sleep(RETRY_SECONDS)
                silent.clear()
                with suppress(UnavailableError):
                    self.refresh()
        raise UnavailableError(f"the {service} service is not running, or cannot be reached")

    def _take_idlest(self, service: str, purpose: str, silent: list[Peer]) -> Peer | None:
        with self._lock:
            peers = [peer for peer in self._peers_of(service) if peer not in silent]
            if not peers:
                return None
            peer = min(
                peers, key=lambda each: (each.load[purpose], each.load.total(), random.random())
            )
            peer.load[purpose] += 1
            return peer

    def _release(self, peer: Peer, purpose: str) -> None:
        with self._lock:
            peer.load[purpose] -= 1

    def _peers_of(self, service: str) -> list[Peer]:
        replicas = [replica for replica in self.running if replica.service == service]
        for replica in replicas:
            if replica not in self._peers:
                self._peers[replica] = Peer(
                    service, open_channel(replica.address, self._credentials)
                )
        return [self._peers[replica] for replica in replicas]
