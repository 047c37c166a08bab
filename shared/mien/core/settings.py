"""What a user can set."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Literal, TypeAlias, get_args, get_origin

import platformdirs

from mien.core.environment import variable
from mien.core.errors import SettingsError

Device: TypeAlias = Literal["cpu", "cuda"]
EdgeDevice: TypeAlias = Literal["opencl", "cpu"]
DetectorName: TypeAlias = Literal["yunet", "mtcnn"]
TrackerName: TypeAlias = Literal["motion", "motion-fnet", "fnet"]
Switch: TypeAlias = Literal["on", "off"]

DEFAULT_FALSE_MATCH_RATE = 0.005
LOWEST_MIN_FACE = 12


def _false_match_rate() -> float:
    rate = variable("MIEN_FALSE_MATCH_RATE", float)
    return DEFAULT_FALSE_MATCH_RATE if rate is None else rate


def _word(name: str, default: str) -> Callable[[], Any]:
    return lambda: variable(name, str.lower) or default


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Each but `database` defaults to its variable, such as `MIEN_DATA` for `data`."""

    data: Path = field(
        default_factory=lambda: variable("MIEN_DATA", Path) or platformdirs.user_data_path("mien")
    )
    """Holds the gallery."""
    database: str | None = field(default=None, repr=False)
    """A PostgreSQL URL, to keep the gallery there instead."""
    models: Path | None = field(default_factory=lambda: variable("MIEN_MODELS", Path))
    """Weight files under their published names, looked in before the hub. May be read-only."""
    cache: Path = field(
        default_factory=lambda: variable("MIEN_CACHE", Path) or platformdirs.user_cache_path("mien")
    )
    """Holds the prepared models. Safe to delete."""
    device: Device = field(default_factory=_word("MIEN_DEVICE", "cpu"))
    detector: DetectorName = field(default_factory=_word("MIEN_DETECTOR", "yunet"))
    tracker: TrackerName = field(default_factory=_word("MIEN_TRACKER", "motion"))
    frontal_mapping: Switch = field(default_factory=_word("MIEN_FRONTAL_MAPPING", "on"))
    min_face: int | None = field(default_factory=lambda: variable("MIEN_MIN_FACE", int))
    """The smallest face sought, in pixels. By default it grows with the picture."""
    false_match_rate: float = field(default_factory=_false_match_rate)
    """The share of strangers that may be given a name. Lower is safer and names fewer people."""

    def __post_init__(self) -> None:
        for name in ("data", "models", "cache"):
            if (folder := getattr(self, name)) is not None:
                object.__setattr__(self, name, Path(folder).expanduser())
        for each in fields(self):
            words, given = get_args(each.type), getattr(self, each.name)
            if get_origin(each.type) is Literal and given not in words:
                setting = each.name.replace("_", " ")
                raise SettingsError(f"the {setting} must be {' or '.join(words)}, not {given!r}")
        if self.min_face is not None and self.min_face < LOWEST_MIN_FACE:
            raise SettingsError(f"the smallest face must be {LOWEST_MIN_FACE} pixels or more")
        if not 1e-9 <= self.false_match_rate <= 0.2:
            raise SettingsError(
                "the false-match rate must lie between 1e-9 and 0.2 (0.01 is one in a hundred)"
            )

    def as_variables(self) -> dict[str, str]:
        """For a child process that is to have the same."""
        chosen = {f"MIEN_{name.upper()}": str(value or "") for name, value in vars(self).items()}
        return chosen | {"MIEN_DATABASE_FILE": ""}
