"""One replica of one service, from start-up to shutdown."""

import logging
import socket
import threading
import time
from contextlib import ExitStack, closing, suppress
from ipaddress import ip_address

from mien.bus import roster
from mien.bus.connection import Bus
from mien.bus.workers import Worker
from mien.core.concurrency import WORKERS
from mien.core.errors import SettingsError, UnavailableError
from mien.core.settings import Settings
from mien.serving.channels import TLS_SCHEME
from mien.serving.chores import Chore
from mien.serving.exporter import Exporter
from mien.serving.server import Server
from mien.serving.settings import ServerSettings, host_and_port
from mien.stack.offers import OFFERS, Offer

log = logging.getLogger(__name__)

REDIS_PATIENCE_SECONDS = 10


def serve(service: str, settings: Settings, server_settings: ServerSettings) -> None:
    """Runs until it is interrupted."""
    if service not in OFFERS:
        raise SettingsError(f"a service is one of {', '.join(OFFERS)}, not {service!r}")
    bus = reach_bus(server_settings.redis) if server_settings.redis else None
    with ExitStack() as stack:
        offer = stack.enter_context(closing(OFFERS[service](settings, server_settings, bus)))
        exporter = stack.enter_context(Exporter(server_settings, offer.pages))
        server = stack.enter_context(closing(Server(offer.methods, server_settings)))
        replica = _replica(service, server_settings, server.port, exporter.port)
        chores = []
        if bus:
            stack.callback(_withdraw, bus, replica)
            queued = [method for method in offer.methods if method.descriptor.name in offer.queued]
            step = Worker(bus, service, replica.address, queued).step if queued else None
            chores += [Chore(f"the {service} queue", step) for _ in range(WORKERS) if step]
            chores += [
                Chore("announcing", lambda: roster.announce(bus, replica), roster.HEARTBEAT_SECONDS)
            ]
        chores += [Chore("health", lambda: _check(offer, server), roster.HEARTBEAT_SECONDS)]
        stack.callback(Chore.close_all, chores)
        log.info("Serving on %s, with metrics at %s/metrics", replica.address, replica.metrics)
        threading.Event().wait()


def reach_bus(url: str) -> Bus:
    """Redis may be starting too."""
    bus, deadline = Bus(url), time.monotonic() + REDIS_PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with suppress(UnavailableError):
            bus.check()
            return bus
        time.sleep(0.05)
    bus.check()
    return bus


def _replica(service: str, settings: ServerSettings, port: int, metrics: int) -> roster.Replica:
    host = settings.host
    with suppress(ValueError):
        host = socket.gethostname() if ip_address(host).is_unspecified else host
    host = settings.advertise or host
    grpc, http = (TLS_SCHEME, "https://") if settings.tls_cert else ("", "http://")
    return roster.Replica(
        service, grpc + host_and_port(host, port), http + host_and_port(host, metrics)
    )


def _check(offer: Offer, server: Server) -> None:
    is_ready = False
    try:
        offer.check()
        is_ready = True
    finally:
        server.set_ready(is_ready)


def _withdraw(bus: Bus, replica: roster.Replica) -> None:
    with suppress(UnavailableError):
        roster.withdraw(bus, replica)
