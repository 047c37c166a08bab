"""A whole bundle: every network that an agent may need, each compiled for the CPU and for a GPU."""

import shutil
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from tvm import tirx

from mien.core.arrays import Floats
from mien.core.errors import ModelError
from mien.core.settings import Settings
from mien.edge.bundle import Arrays, Compiled, Manifest, Role, drafting
from mien.edge.compiler.frontend import to_relax
from mien.edge.compiler.kernels import build_kernels
from mien.edge.compiler.native import build_library
from mien.edge.compiler.program import Program
from mien.edge.plan import CELL
from mien.edge.processors import PROCESSORS, Processor
from mien.edge.runtime import key_of
from mien.models.registry import SFACE_TRUNK, YUNET
from mien.models.runtime import Loadable, OnnxRuntime
from mien.models.trained import AnyEmbedder, TrainedModel, networks_of, shipped_model

KNOWN_CELLS = 6, 10  # the size of the detector's known input


def compile_bundle(
    folder: Path,
    target: str,
    embedder: AnyEmbedder,
    expression: TrainedModel,
    settings: Settings,
    progress: Callable[[Iterable[Role], int], Iterable[Role]] = lambda roles, _: roles,
) -> None:
    processor, reference = PROCESSORS[target], OnnxRuntime(settings)
    if not shutil.which(processor.linker):
        package = "g++" + f"-{processor.architecture}-linux-gnu" * (processor.linker != "g++")
        raise ModelError(f"linking for {target} needs {processor.linker}: apt install {package}")
    specs = _networks(embedder, expression)
    with drafting(folder) as draft:
        for role in progress(specs, len(specs)):
            draft.add(role, compile_network(specs[role], processor, reference))
        manifest = Manifest(
            target=target,
            networks={key_of(spec): role for role, spec in specs.items()},
            embedder_id=embedder.id,
            embedder=(embedder.name, embedder.card) if isinstance(embedder, TrainedModel) else None,
            expression=(expression.name, expression.card),
        )
        draft.seal(manifest)


def _networks(embedder: AnyEmbedder, expression: TrainedModel) -> dict[Role, Loadable]:
    base, mapping = networks_of(embedder)
    specs: dict[Role, Loadable | None] = {
        Role.EMBEDDER: base,
        Role.FRONTAL: mapping,
        Role.EXPRESSION: expression,
        Role.TRUNK: SFACE_TRUNK if expression.card.on_trunk else None,
        Role.DETECTOR: YUNET,
        Role.TRACKER: shipped_model("fnet"),
    }
    return {role: spec for role, spec in specs.items() if spec}


def compile_network(spec: Loadable, processor: Processor, reference: OnnxRuntime) -> Compiled:
    model = reference.onnx_of(spec)
    cells = [tirx.Var(name, "int64") for name in ("rows", "columns")]
    try:
        program = Program(to_relax(model, _input_shape(model, cells), processor))
        library = build_library(program, cells, processor)
        kernels, launches = build_kernels(program, processor)
    except Exception as error:  # TVM's errors share no base class
        reason = str(error).strip().rpartition("\n")[2]
        raise ModelError(f"{key_of(spec)} cannot be compiled: {reason}") from error
    known = _noise(_input_shape(model, KNOWN_CELLS))
    arrays = Arrays(program.weights, known, reference.load(spec)(known))
    return Compiled(library, kernels, program.plan(launches), arrays)


def _input_shape(model: bytes, cells: Iterable[Any]) -> list[Any]:
    """Height, width and channels. A side that the model leaves free is counted in cells."""
    _, channels, *sides = onnx.load_from_string(model).graph.input[0].type.tensor_type.shape.dim
    fixed = [side.dim_value or count * CELL for side, count in zip(sides, cells, strict=True)]
    return [*fixed, channels.dim_value]


def _noise(shape: list[int]) -> Floats:
    highest = 255 if shape[-1] <= 3 else 1  # pixels, or another network's features
    return np.random.default_rng(0).uniform(0, highest, (1, *shape)).astype(np.float32)
