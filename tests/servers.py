"""Throwaway real servers on free loopback ports."""

import json
import math
import os
import re
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import urlopen

import httpx2
import psutil
import psycopg
import pytest
import redis

from mien.gateway.client import Client
from mien.serving.channels import is_ready, open_channel
from mien.serving.settings import Credentials
from mien.stack.local import reserve_port


def program(name, *folders):
    if path := shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *map(str, folders)])):
        return path
    return (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")


def free_port():
    return reserve_port("127.0.0.1", 0)


def eventually(check, seconds=15, ignoring=()):
    """The first true answer."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(*ignoring):
            if answer := check():
                return answer
        time.sleep(0.05)
    answer = check()
    assert answer, f"still {answer!r} after {seconds} s"
    return answer


def prometheus_numbers(url, query):
    with urlopen(f"{url}/api/v1/query?{urlencode({'query': query})}") as answer:
        values = [float(each["value"][1]) for each in json.load(answer)["data"]["result"]]
    return [value for value in values if not math.isnan(value)]


WITHOUT_TRAINING = "--replicas", "training=0", "--replicas", "worker=0"


class Process:
    """Started by `with`, and again by `start`."""

    stop_signal = signal.SIGTERM

    def start(self):
        self.process = self.spawn()
        try:
            eventually(lambda: self.process.poll() is not None or self.answers(), 60)
            assert self.process.poll() is None, "it did not start"
        except BaseException:
            self.process.kill()
            raise
        return self

    def stop(self):
        self.process.send_signal(self.stop_signal)
        return self.process.wait(30)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()


class Redis(Process):
    def __init__(self, *options):
        self.port, password = free_port(), secrets.token_hex(8)
        self.url = f"redis://:{password}@127.0.0.1:{self.port}"
        self.client = redis.Redis.from_url(self.url, protocol=2)
        self._options = ["--requirepass", password, "--save", "", *options]

    def spawn(self):
        where = "--bind", "127.0.0.1", "--port", str(self.port)
        command = [program("redis-server"), *where, *self._options]
        return subprocess.Popen(command, stdout=subprocess.DEVNULL)

    def answers(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True


class Postgres(Process):
    stop_signal = signal.SIGINT

    def __init__(self):
        self.port, self._password = free_port(), secrets.token_hex(8)
        self._bin = Path(program("initdb", *Path("/usr/lib/postgresql").glob("*/bin"))).parent
        self._owner = {"user": "nobody"} if os.geteuid() == 0 else {}  # it refuses to be root
        self._scratch = tempfile.TemporaryDirectory()
        self.folder = Path(self._scratch.name, "data")
        (password := self.folder.with_name("password")).write_text(self._password)
        if self._owner:
            shutil.chown(self._scratch.name, **self._owner)
        options = (
            "-U",
            "mien",
            "-A",
            "scram-sha-256",
            "--pwfile",
            password,
            "-E",
            "UTF8",
            "--no-sync",
        )
        assert self._run("initdb", *options, "--no-locale").wait() == 0

    def url(self, database="postgres"):
        return f"postgresql://mien:{self._password}@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        name = f"test_{secrets.token_hex(4)}"
        self.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def execute(self, statement):
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(statement)

    def spawn(self):
        where = "-h", "127.0.0.1", "-p", str(self.port), "-k", ""
        return self._run("postgres", *where, "-c", "timezone=Asia/Tokyo")

    def answers(self):
        with suppress(psycopg.OperationalError):
            self.execute("SELECT 1")
            return True

    def _run(self, name, *arguments):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "cwd": "/"}
        command = [self._bin / name, "-D", self.folder, *arguments]
        return subprocess.Popen(command, **quiet, **self._owner)


class Service(Process):
    """`mien serve NAME`."""

    def __init__(self, *arguments, log=None, **variables):
        self.port, self.metrics_port = free_port(), free_port()
        self.address = "grpcs://" * ("MIEN_TLS_CERT" in variables) + f"127.0.0.1:{self.port}"
        self.credentials = {
            "token": variables.get("MIEN_TOKEN"),
            "tls_ca": variables.get("MIEN_TLS_CERT"),
        }
        self.variables = {name: str(value) for name, value in variables.items()}
        self._arguments = arguments
        self._ports = "--port", self.port, "--metrics-port", self.metrics_port
        self.log = log

    def spawn(self):
        return self.launch("serve", *self._ports)

    def launch(self, *words, **options):
        command = map(str, [sys.executable, "-m", "mien.cli", *words, *self._arguments])
        if self.log:
            options["stderr"] = os.open(self.log, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        return subprocess.Popen(list(command), env=os.environ | self.variables, **options)

    def channel(self):
        return open_channel(self.address, Credentials(**self.credentials))

    def answers(self):
        with self.channel() as channel:
            return is_ready(channel)

    def client(self, **options):
        return Client(self.address, **self.credentials | options)


class WithConsole(Service):
    """A command that prints where its console is."""

    def spawn_until(self, words, *command):
        process = self.launch(*command, stdout=subprocess.PIPE, text=True)
        self.printed = ""
        while words not in self.printed and (line := process.stdout.readline()):
            self.printed += line
        return process

    @property
    def console(self):
        return re.search(r"The console is at (\S+)", self.printed)[1]

    def http(self, **options):
        token = self.credentials["token"]
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return httpx2.Client(
            base_url=f"{self.console}/api", headers=headers, timeout=600, trust_env=False, **options
        )


class Console(WithConsole):
    """`mien console`."""

    def spawn(self):
        return self.spawn_until("The console is at", "console", "--port", self.port)

    def answers(self):
        with self.http() as http:
            return http.get("about").is_success


class Stack(WithConsole):
    """`mien up`."""

    def spawn(self):
        return self.spawn_until("Mien is up", "up", *self._ports)

    def children(self):
        """Their processes, by the name of the service."""
        found = {}
        for child in psutil.Process(self.process.pid).children():
            with suppress(psutil.Error):
                named = re.search(r"mien\.cli (?:serve )?(\w+)", " ".join(child.cmdline()))
                found[named[1] if named else child.name()] = child
        return found
