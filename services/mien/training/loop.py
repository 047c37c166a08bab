"""The one training loop."""

import copy
import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from mien.core.concurrency import map_ordered
from mien.core.errors import ModelError
from mien.core.files import replacing

log = logging.getLogger(__name__)

Net = TypeVar("Net", bound=nn.Module)
Batch = Sequence[Tensor]

CHECKPOINT_VERSION = 1
DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
CPU_HAS_BFLOAT16 = bool(torch.cpu.get_capabilities().get("avx512_bf16"))


class Course(ABC, Generic[Net]):
    """A recipe with its data: all that the loop needs to know."""

    epochs: int
    seed: int
    bfloat16: ClassVar[bool] = False
    """Whether a CPU that has bfloat16 is to use it. A GPU always trains in mixed precision."""

    @abstractmethod
    def network(self) -> Net: ...

    @abstractmethod
    def optimiser(self, network: Net) -> torch.optim.Optimizer: ...

    @abstractmethod
    def rate(self, epoch: float) -> float:
        """The learning rate, so many epochs in."""

    @abstractmethod
    def plan(self, random: np.random.Generator) -> Sequence[Any]:
        """What goes into each batch of one epoch, such as the rows."""

    @abstractmethod
    def batch(self, planned: Any, random: np.random.Generator) -> Batch:
        """Load and augment one batch. Several threads call this at once."""

    @abstractmethod
    def loss(self, network: Net, batch: Batch) -> Tensor: ...

    @abstractmethod
    def validate(self, network: Net) -> float:
        """Higher is better. Of equal scores, the latest epoch is kept."""


class Epoch(NamedTuple):
    loss: float
    score: float


@dataclass(frozen=True)
class Step:
    epochs_done: float
    history: Sequence[Epoch]

    @property
    def score(self) -> float | None:
        return self.history[-1].score if self.history else None


def fit(
    course: Course[Net], checkpoint: Path, on_step: Callable[[Step], None]
) -> tuple[Net, list[Epoch]]:
    """The network of the best epoch. A run that is resumed ends as an unbroken one would."""
    torch.manual_seed(course.seed)
    network = course.network().to(DEVICE, memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = course.optimiser(network)
    scaler = torch.GradScaler(DEVICE.type, enabled=DEVICE.type == "cuda")
    parts: dict[str, Any] = {"network": network, "optimiser": optimiser, "scaler": scaler}
    mixed = scaler.is_enabled() or (course.bfloat16 and CPU_HAS_BFLOAT16)
    best, history = _resume(checkpoint, parts)

    for epoch in range(len(history), course.epochs):
        network.train()
        losses = []
        for done, batch in _batches(course, epoch):
            for group in optimiser.param_groups:
                group["lr"] = course.rate(done)
            with torch.autocast(DEVICE.type, enabled=mixed):
                loss = course.loss(network, batch)
            if not loss.isfinite():
                raise ModelError(f"training diverged in epoch {epoch + 1}; try a lower rate")
            optimiser.zero_grad()
            scaler.scale(loss).backward()  # type: ignore[no-untyped-call]
            scaler.step(optimiser)
            scaler.update()
            losses.append(loss.item())
            on_step(Step(done, history))
        history.append(Epoch(float(np.mean(losses)), course.validate(network.eval())))
        if history[-1].score == max(each.score for each in history):
            best = copy.deepcopy(network.state_dict())
        _save(checkpoint, parts, best, history)
        on_step(Step(epoch + 1, history))

    network.load_state_dict(best)
    return network.eval(), history


def _batches(course: Course[Net], epoch: int) -> Iterator[tuple[float, Batch]]:
    """Each epoch and each batch has its own seed, so neither threads nor a restart matter."""
    random = np.random.default_rng([course.seed, epoch])
    torch.manual_seed(int(random.integers(2**32)))
    plan = course.plan(random)
    seeded = zip(plan, random.spawn(len(plan)), strict=True)
    for step, batch in enumerate(map_ordered(lambda pair: course.batch(*pair), seeded)):
        yield epoch + step / len(plan), [tensor.to(DEVICE) for tensor in batch]


def _save(path: Path, parts: dict[str, Any], best: dict[str, Any], history: list[Epoch]) -> None:
    states = {name: part.state_dict() for name, part in parts.items()}
    progress = {"version": CHECKPOINT_VERSION, "best": best, "history": list(map(list, history))}
    with replacing(path, 0o600) as draft:
        torch.save(states | progress, draft)


def _resume(path: Path, parts: dict[str, Any]) -> tuple[dict[str, Any], list[Epoch]]:
    if not path.exists():
        return {}, []
    saved = torch.load(path, DEVICE, weights_only=True)
    if saved["version"] > CHECKPOINT_VERSION:
        raise ModelError(f"{path} was written by a newer Mien; upgrade to resume it")
    for name, part in parts.items():
        if saved[name]:  # a scaler on a CPU saves nothing
            part.load_state_dict(saved[name])
    log.info("Going on after epoch %d", len(saved["history"]))
    return saved["best"], [Epoch(*each) for each in saved["history"]]
