"""The whole stack as local processes: `mien up`."""

import os
import secrets
import shutil
import socket
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass

from mien.bus import roster
from mien.bus.connection import Bus
from mien.core.errors import ServerError, SettingsError
from mien.core.settings import Settings
from mien.models.cache import prepare_all
from mien.serving.channels import TLS_SCHEME
from mien.serving.children import Child, stop
from mien.serving.settings import (
    CONSOLE_PORT,
    DEFAULT_PORT,
    LOOPBACK,
    ServerSettings,
    host_and_port,
    listen,
)
from mien.stack.offers import can_train
from mien.stack.serve import reach_bus

POLL_SECONDS = 0.05
MOST_REPLICAS = 64
_FOR_THE_GATEWAY = ("MIEN_ADVERTISE", "MIEN_TLS_CERT", "MIEN_TLS_KEY")
_OPTIONAL = (*roster.TRAINING_SERVICES, "console")
_MIEN = sys.executable, "-P", "-m", "mien.cli"
_OWN_ADDRESS = {"0.0.0.0": LOOPBACK, "::": "::1"}


@dataclass(frozen=True)
class LocalStack:
    children: list[Child]
    replicas: list[roster.Replica]
    """The gateway first."""
    console: str | None
    """Its web address."""

    def keep_alive(self) -> None:
        """Runs until it is interrupted."""
        while True:
            for child in self.children:
                child.keep_alive()
            time.sleep(2 * POLL_SECONDS)


@contextmanager
def local_stack(
    settings: Settings, front: ServerSettings, counts: Mapping[str, int], console_port: int | None
) -> Iterator[LocalStack]:
    """A gateway and a console, which listen as `front` says, and the others, on loopback."""
    inner = _inner_services(counts)
    port, metrics_port = (
        reserve_port(front.host, each) for each in (front.port, front.metrics_port)
    )
    web_port = _console_port(front, console_port) if counts.get("console", 1) else None
    prepare_all(settings)  # once, and not by several processes at a time
    with ExitStack() as stack:
        own_redis, url = ([], front.redis) if front.redis else _start_redis()
        stack.callback(stop, own_redis)
        bus = reach_bus(url)

        environment = os.environ | settings.as_variables() | {"MIEN_REDIS": url}
        plain = {name: text for name, text in environment.items() if name not in _FOR_THE_GATEWAY}
        services: dict[int, Child] = {}
        stack.callback(lambda: stop(list(services.values())))
        services[port] = _serve("gateway", front.host, port, metrics_port, environment)
        stack.callback(stop, [services[port]])  # first, so that it sees none of the others go
        for service in inner:
            own = reserve_port(LOOPBACK, 0)
            services[own] = _serve(service, LOOPBACK, own, 0, plain)
        consoles = [_console(front, web_port, port, environment)] if web_port else []
        stack.callback(stop, consoles)
        replicas = _when_running(bus, services)
        address = _when_listening(consoles[0], front, web_port) if web_port else None
        yield LocalStack([*own_redis, *services.values(), *consoles], replicas, address)


def _inner_services(counts: Mapping[str, int]) -> list[str]:
    known = [service for service in roster.SERVICES if service != "gateway"]
    known += roster.TRAINING_SERVICES * can_train()
    for name, count in counts.items():
        least, most = int(name not in _OPTIONAL), 1 if name == "console" else MOST_REPLICAS
        if name not in (*known, "console") or not least <= count <= most:
            raise SettingsError(
                f"replicas are SERVICE=N, with N up to {MOST_REPLICAS}, for {', '.join(known)}; "
                "or console=0"
            )
    return [service for service in known for _ in range(counts.get(service, 1))]


def reserve_port(host: str, port: int) -> int:
    """A closed connection lingers on it, so for a minute only a server that names it gets it."""
    with listen(host, port) as listener:
        address, port = listener.getsockname()[0], int(listener.getsockname()[1])
        with socket.create_connection((_OWN_ADDRESS.get(address, address), port)):
            listener.accept()[0].close()
    return port


def _console_port(front: ServerSettings, chosen: int | None) -> int:
    """A port that nobody asked for never keeps the stack from starting."""
    usual = front.port + CONSOLE_PORT - DEFAULT_PORT
    if chosen is None and front.port and usual != front.metrics_port:
        with suppress(SettingsError, OverflowError):
            return reserve_port(front.host, usual)
    return reserve_port(front.host, chosen or 0)


def _start_redis() -> tuple[list[Child], str]:
    if not (program := shutil.which("redis-server")):
        raise SettingsError("install redis-server, or name a running Redis in MIEN_REDIS")
    port, password = reserve_port(LOOPBACK, 0), secrets.token_hex(24)
    configuration = f"""
        bind {LOOPBACK}
        port {port}
        requirepass {password}
        save ""
        dbfilename none-{secrets.token_hex(8)}
    """
    redis = Child("redis", [program, "-"], os.environ, configuration)
    return [redis], f"redis://:{password}@{LOOPBACK}:{port}"


def _serve(
    service: str, host: str, port: int, metrics_port: int, environment: Mapping[str, str]
) -> Child:
    where = "--host", host, "--port", str(port), "--metrics-port", str(metrics_port)
    return Child(service, [*_MIEN, "serve", service, *where], environment)


def _console(
    front: ServerSettings, port: int, gateway_port: int, environment: Mapping[str, str]
) -> Child:
    server = host_and_port(_OWN_ADDRESS.get(front.host, front.host), gateway_port)
    if front.tls_cert:  # it expects the name that the gateway's other clients do
        server = TLS_SCHEME + server
        environment = {
            **environment,
            "MIEN_TLS_CA": str(front.tls_ca or front.tls_cert),
            "MIEN_TLS_NAME": front.tls_name or front.public_host,
        }
    where = "--host", front.host, "--port", str(port), "--server", server
    return Child("console", [*_MIEN, "console", *where], environment)


def _when_listening(console: Child, front: ServerSettings, port: int) -> str:
    address = _OWN_ADDRESS.get(front.host, front.host), port
    while console.is_alive:
        with suppress(OSError), socket.create_connection(address, 1):
            return front.web_address(port)
        time.sleep(POLL_SECONDS)
    raise ServerError("the console did not start")


def _when_running(bus: Bus, services: Mapping[int, Child]) -> list[roster.Replica]:
    since = roster.now(bus)
    while True:
        for child in services.values():
            if not child.is_alive:
                raise ServerError(f"the {child.name} service did not start")
        running = {
            int(each.address.rpartition(":")[2]): each for each in roster.running(bus, since)
        }
        if services.keys() <= running.keys():
            return [running[port] for port in services]
        time.sleep(POLL_SECONDS)
