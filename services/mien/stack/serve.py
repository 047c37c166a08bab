"""One replica of one service, from start-up to shutdown."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, suppress
from functools import partial

from mien.bus import roster
from mien.bus.connection import Bus
from mien.bus.roster import HEARTBEAT_SECONDS, Replica
from mien.bus.workers import Worker
from mien.core.concurrency import WORKERS
from mien.core.errors import MisconfiguredError, SettingsError, UnavailableError
from mien.core.settings import Settings
from mien.serving.channels import TLS_SCHEME
from mien.serving.chores import Chore
from mien.serving.exporter import Exporter
from mien.serving.memory import TRIM_SECONDS, return_free_memory
from mien.serving.methods import methods_of
from mien.serving.readiness import Readiness
from mien.serving.server import Server
from mien.serving.settings import ServerSettings, host_and_port
from mien.stack.offers import OFFERS, Offer

log = logging.getLogger(__name__)

SIGNAL_SECONDS = 0.2
PATIENCE_SECONDS = 6  # Redis may be starting too, or may still remember an earlier stack


def serve(service: str, settings: Settings, listening: ServerSettings) -> None:
    """Runs until it is interrupted."""
    if service not in OFFERS:
        raise SettingsError(f"a service is one of {', '.join(OFFERS)}, not {service!r}")
    bus = reach_bus(listening.redis) if listening.redis else None
    with ExitStack() as stack:
        offer = stack.enter_context(closing(OFFERS[service](settings, listening, bus)))
        _patiently(offer.check)
        offer.follow()
        readiness = Readiness(offer.check)
        methods = [*offer.methods, *(methods_of(readiness, "Replica") * (service != "gateway"))]
        exporter = stack.enter_context(Exporter(listening, offer.pages))
        server = stack.enter_context(closing(Server(methods, listening)))
        replica = _replica(service, listening, server.port, exporter.port)
        chores = [
            Chore("checking", readiness.recheck, HEARTBEAT_SECONDS),
            Chore("health", lambda: server.set_ready(not readiness.problem), HEARTBEAT_SECONDS),
            Chore("following the models", offer.follow, HEARTBEAT_SECONDS / 2),
            Chore("returning memory", return_free_memory, TRIM_SECONDS),
        ]
        if bus:
            stack.callback(_withdraw, bus, replica)
            chores += _on_the_bus(bus, offer, replica)
        stack.callback(Chore.close_all, chores)
        log.info("Serving on %s, with metrics at %s/metrics", replica.address, replica.metrics)
        while True:  # a signal that lands on another thread would end no endless wait
            time.sleep(SIGNAL_SECONDS)


def reach_bus(url: str) -> Bus:
    bus = Bus(url)
    _patiently(bus.check)
    return bus


def _patiently(check: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            check()
            return
        except UnavailableError as error:
            if isinstance(error, MisconfiguredError) or time.monotonic() > deadline:
                raise
        time.sleep(0.05)


def _on_the_bus(bus: Bus, offer: Offer, replica: Replica) -> Iterator[Chore]:
    if queued := [method for method in offer.methods if method.descriptor.name in offer.queued]:
        worker = Worker(bus, replica.service, replica.address, queued)
        yield from (Chore(f"the {replica.service} queue", worker.step) for _ in range(WORKERS))
    yield Chore("announcing", partial(roster.announce, bus, replica), HEARTBEAT_SECONDS)


def _replica(service: str, settings: ServerSettings, port: int, metrics: int) -> Replica:
    address = TLS_SCHEME * bool(settings.tls_cert) + host_and_port(settings.public_host, port)
    return Replica(service, address, settings.web_address(metrics))


def _withdraw(bus: Bus, replica: Replica) -> None:
    with suppress(UnavailableError):
        roster.withdraw(bus, replica)
