"""What a user can set."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TypeAlias, cast, get_args

import platformdirs

from mien.core.environment import variable
from mien.core.errors import SettingsError

Device: TypeAlias = Literal["cpu", "cuda"]
DetectorName: TypeAlias = Literal["yunet", "mtcnn"]

DEFAULT_FALSE_MATCH_RATE = 0.005
LOWEST_MIN_FACE = 12


def _false_match_rate() -> float:
    rate = variable("MIEN_FALSE_MATCH_RATE", float)
    return DEFAULT_FALSE_MATCH_RATE if rate is None else rate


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
    device: Device = field(
        default_factory=lambda: cast(Device, variable("MIEN_DEVICE", str.lower) or "cpu")
    )
    detector: DetectorName = field(
        default_factory=lambda: cast(DetectorName, variable("MIEN_DETECTOR", str.lower) or "yunet")
    )
    min_face: int | None = field(default_factory=lambda: variable("MIEN_MIN_FACE", int))
    """The smallest face sought, in pixels. By default it grows with the picture."""
    false_match_rate: float = field(default_factory=_false_match_rate)
    """The share of strangers that may be given a name. Lower is safer and names fewer people."""

    def __post_init__(self) -> None:
        for name in ("data", "models", "cache"):
            if (folder := getattr(self, name)) is not None:
                object.__setattr__(self, name, Path(folder).expanduser())
        if self.device not in get_args(Device):
            raise SettingsError(f"the device must be cpu or cuda, not {self.device!r}")
        if self.detector not in get_args(DetectorName):
            raise SettingsError(f"the detector must be yunet or mtcnn, not {self.detector!r}")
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
