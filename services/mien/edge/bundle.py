"""The folder that the compiler writes and the agent reads."""

import hashlib
import json
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from enum import StrEnum
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from mien.core.arrays import Floats
from mien.core.errors import ModelError
from mien.edge.plan import Launch, Plan
from mien.edge.processors import PROCESSORS
from mien.models.trained import Card

VERSION = 1
MANIFEST, CHECKSUMS = "bundle.json", "SHA256SUMS"


class Role(StrEnum):
    """What a network is for. Its files are named after it."""

    DETECTOR = "detector"
    EMBEDDER = "embedder"
    FRONTAL = "frontal"
    TRUNK = "trunk"
    EXPRESSION = "expression"
    TRACKER = "tracker"


@dataclass(frozen=True)
class Manifest:
    target: str
    networks: dict[str, Role]
    """By the id or name of the model that each was compiled from."""
    embedder_id: str
    embedder: tuple[str, Card] | None
    """None stands for SFace."""
    expression: tuple[str, Card]


class Arrays(NamedTuple):
    weights: Floats
    known_input: Floats
    known_output: Floats
    """What onnxruntime gave for the model before it was compiled."""


class Compiled(NamedTuple):
    library: bytes
    kernels: str
    plan: Plan
    arrays: Arrays


class Bundle:
    """Opening one checks that it is whole."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        if not (folder / MANIFEST).is_file():
            raise ModelError(f"{folder} is not a bundle; `mien edge compile` makes one")
        try:
            fields = json.loads((folder / MANIFEST).read_bytes())
            if fields.pop("version") > VERSION:
                raise ModelError(f"{folder} was compiled by a newer Mien; upgrade to run it")
            written = (folder / CHECKSUMS).read_text().splitlines()
        except (ValueError, LookupError, TypeError, AttributeError, FileNotFoundError):
            raise self._damaged(f"{MANIFEST} or {CHECKSUMS}") from None
        self._check(written, [MANIFEST])
        for kind in ("embedder", "expression"):
            fields[kind] = fields[kind] and (fields[kind][0], Card(**fields[kind][1]))
        networks = {key: Role(role) for key, role in fields["networks"].items()}
        self.manifest = Manifest(**fields | {"networks": networks})
        self._check(written, _files_of(*networks.values()))

    def check_runs_here(self) -> None:
        """A library for another processor would crash, or not load."""
        processor = PROCESSORS[self.manifest.target]
        if not processor.runs_here:
            raise ModelError(
                f"{self.folder} was compiled for {self.manifest.target} ({processor.architecture} "
                f"with {processor.feature}), which this {platform.machine()} machine is not; "
                "compile it with another --target"
            )

    def library(self, role: Role) -> Path:
        return self.folder.absolute() / f"{role}.so"

    def kernels(self, role: Role) -> str:
        return (self.folder / f"{role}.cl").read_text()

    def plan(self, role: Role) -> Plan:
        fields = json.loads((self.folder / f"{role}.json").read_bytes())
        return Plan(**fields | {"launches": [Launch(**each) for each in fields["launches"]]})

    def arrays(self, role: Role) -> Arrays:
        with np.load(self.folder / f"{role}.npz") as stored:
            return Arrays(**stored)

    def _check(self, written: list[str], names: list[str]) -> None:
        for name in names:
            if not (path := self.folder / name).is_file() or _checksum(path) not in written:
                raise self._damaged(name)

    def _damaged(self, name: str) -> ModelError:
        return ModelError(f"{self.folder} is damaged, in {name}; copy or compile it again")


class Draft:
    """A bundle that is being written."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def add(self, role: Role, network: Compiled) -> None:
        library, kernels, plan, arrays = (self._folder / name for name in _files_of(role))
        library.write_bytes(network.library)
        kernels.write_text(network.kernels)
        plan.write_text(json.dumps(asdict(network.plan)))
        np.savez(arrays, **network.arrays._asdict())

    def seal(self, manifest: Manifest) -> None:
        fields = {"version": VERSION, **asdict(manifest)}
        (self._folder / MANIFEST).write_text(json.dumps(fields, indent=2))
        names = [MANIFEST, *_files_of(*manifest.networks.values())]
        lines = [f"{_checksum(self._folder / name)}\n" for name in names]
        (self._folder / CHECKSUMS).write_text("".join(lines))


@contextmanager
def drafting(folder: Path) -> Iterator[Draft]:
    """An older bundle in the folder is replaced only once the new one is whole."""
    folder.mkdir(parents=True, exist_ok=True)
    if any(folder.glob("[!.]*")) and not (folder / MANIFEST).is_file():
        raise ModelError(f"{folder} holds other files; name an empty folder, or a bundle's")
    with TemporaryDirectory(prefix=".", dir=folder) as scratch:
        yield Draft(Path(scratch))
        for name in _files_of(*Role):
            (folder / name).unlink(missing_ok=True)
        for path in Path(scratch).iterdir():
            path.replace(folder / path.name)


def _files_of(*roles: Role) -> list[str]:
    return [f"{role}.{suffix}" for role in roles for suffix in ("so", "cl", "json", "npz")]


def _checksum(path: Path) -> str:
    """A line as `sha256sum` writes it."""
    with path.open("rb") as file:
        return f"{hashlib.file_digest(file, 'sha256').hexdigest()}  {path.name}"
