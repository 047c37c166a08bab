"""The whole stack as local processes: `mien up`."""

import os
import secrets
import shutil
import socket
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from mien.bus import roster
from mien.bus.connection import Bus
from mien.core.errors import ServerError, SettingsError
from mien.core.settings import Settings
from mien.models.cache import prepare_all
from mien.serving.children import Child, stop
from mien.serving.settings import LOOPBACK, ServerSettings, host_and_port
from mien.stack.offers import can_train
from mien.stack.serve import reach_bus

POLL_SECONDS = 0.05
MOST_REPLICAS = 64
_FOR_THE_GATEWAY = ("MIEN_ADVERTISE", "MIEN_TLS_CERT", "MIEN_TLS_KEY")


@dataclass(frozen=True)
class LocalStack:
    children: list[Child]
    replicas: list[roster.Replica]
    """The gateway first."""

    def keep_alive(self) -> None:
        """Runs until it is interrupted."""
        while True:
            for child in self.children:
                child.keep_alive()
            time.sleep(2 * POLL_SECONDS)


@contextmanager
def local_stack(
    settings: Settings, front: ServerSettings, counts: Mapping[str, int]
) -> Iterator[LocalStack]:
    """One gateway, which listens as `front` says, and `counts` of the others, on loopback."""
    inner = _inner_services(counts)
    port, metrics_port = (_free(front.host, each) for each in (front.port, front.metrics_port))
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
            own = _free(LOOPBACK, 0)
            services[own] = _serve(service, LOOPBACK, own, 0, plain)
        yield LocalStack([*own_redis, *services.values()], _when_running(bus, services))


def _inner_services(counts: Mapping[str, int]) -> list[str]:
    known = [service for service in roster.SERVICES if service != "gateway"]
    known += roster.TRAINING_SERVICES * can_train()
    for name, count in counts.items():
        least = 0 if name in roster.TRAINING_SERVICES else 1
        if name not in known or not least <= count <= MOST_REPLICAS:
            raise SettingsError(
                f"replicas are SERVICE=N, with N up to {MOST_REPLICAS}, for {', '.join(known)}"
            )
    return [service for service in known for _ in range(counts.get(service, 1))]


def _free(host: str, port: int) -> int:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        with socket.create_server((host, port), family=family) as listener:
            return int(listener.getsockname()[1])
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such host"
        raise SettingsError(f"cannot listen on {host_and_port(host, port)}: {reason}") from None


def _start_redis() -> tuple[list[Child], str]:
    if not (program := shutil.which("redis-server")):
        raise SettingsError("install redis-server, or name a running Redis in MIEN_REDIS")
    port, password = _free(LOOPBACK, 0), secrets.token_hex(24)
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
    command = sys.executable, "-P", "-m", "mien.cli", "serve", service, *where
    return Child(service, command, environment)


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
