"""Finding, checking and preparing weight files, once."""

import hashlib
import logging
from pathlib import Path
from tempfile import TemporaryDirectory

from mien.core.errors import ModelError
from mien.core.files import replacing
from mien.core.settings import Settings
from mien.models.registry import MTCNN, REGISTRY, SFACE_TRUNK, ConvertedSpec, ModelSpec, TrunkSpec

log = logging.getLogger(__name__)

PREPARATION_VERSION = 1  # raise it when `prepare` changes what it writes


def cached_path(spec: ModelSpec | TrunkSpec | ConvertedSpec, settings: Settings) -> Path:
    return settings.cache / f"{spec.id}.v{PREPARATION_VERSION}.onnx"


def local_path(spec: ModelSpec, settings: Settings) -> Path | None:
    """The published file in the user's models folder, if it is there."""
    if settings.models and (path := settings.models / spec.filename).is_file():
        return path
    return None


def is_available(spec: ModelSpec, settings: Settings) -> bool:
    """Whether the model can be loaded without the hub."""
    return cached_path(spec, settings).is_file() or local_path(spec, settings) is not None


def prepared_model(spec: ModelSpec, settings: Settings) -> Path:
    """The model ready to run: from the cache, else the models folder, else the hub."""
    if local := local_path(spec, settings):
        check_digest(spec, local)
    target = cached_path(spec, settings)
    if not target.is_file():
        from mien.models.prepare import prepare  # onnx is slow to import, and needed only once

        with TemporaryDirectory() as scratch:
            model = prepare(spec, local or download(spec, Path(scratch), settings))
        keep(model.SerializeToString(), target)
    return target


def prepared_trunk(spec: TrunkSpec, settings: Settings) -> Path:
    if not (target := cached_path(spec, settings)).is_file():
        from mien.models.prepare import prepare_trunk

        model = prepare_trunk(prepared_model(spec.embedder, settings), spec.last_layer)
        keep(model.SerializeToString(), target)
    return target


def converted_model(spec: ConvertedSpec, settings: Settings) -> Path:
    """From the cache, else from the models folder, which a machine without torch can be given."""
    if not (target := cached_path(spec, settings)).is_file():
        if not (settings.models and (copy := settings.models / target.name).is_file()):
            raise ModelError(
                f"{spec.id} is not here; run `mien models add FOLDER` on {spec.source}"
            )
        keep(copy.read_bytes(), target)
    return target


def prepare_all(settings: Settings) -> dict[str, Path]:
    """After this, the cache may be read-only. Gives each model's path by its id."""
    paths = {spec.id: prepared_model(spec, settings) for spec in REGISTRY}
    if settings.detector == "mtcnn":
        paths |= {spec.id: converted_model(spec, settings) for spec in MTCNN}
    return paths | {SFACE_TRUNK.id: prepared_trunk(SFACE_TRUNK, settings)}


def keep(model: bytes, target: Path) -> None:
    try:
        with replacing(target) as draft:
            draft.write_bytes(model)
    except OSError as error:
        raise ModelError(
            f"cannot write to the cache {target.parent} ({error.strerror}); "
            "set MIEN_CACHE to a folder that you can write to"
        ) from error


def check_digest(spec: ModelSpec, path: Path) -> None:
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    if digest != spec.sha256:
        raise ModelError(
            f"{path} is not the published file: its SHA-256 is {digest}, not {spec.sha256}. "
            f"Download it again from {spec.url}"
        )


def download(spec: ModelSpec, folder: Path, settings: Settings) -> Path:
    from huggingface_hub import hf_hub_download

    log.info("Fetching %s from huggingface.co", spec.filename)
    try:
        path = Path(hf_hub_download(spec.repository, spec.filename, local_dir=folder, token=False))
    except Exception as error:  # the client's errors share no base class
        raise ModelError(_how_to_get_models(settings)) from error
    check_digest(spec, path)
    return path


def _how_to_get_models(settings: Settings) -> str:
    missing = [f"  {spec.url}" for spec in REGISTRY if not is_available(spec, settings)]
    where = settings.models or "a folder that you name with --models or MIEN_MODELS"
    advice = f"huggingface.co did not give the models. Download these files into {where}:"
    return "\n".join([advice, *missing])
