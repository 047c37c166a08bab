"""Settings from environment variables."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from mien.core.errors import SettingsError

T = TypeVar("T")


def variable(name: str, parse: Callable[[str], T]) -> T | None:
    """An empty variable counts as unset, since that is how Compose passes on one that is."""
    text = os.environ.get(name, "").strip()
    try:
        return parse(text) if text else None
    except ValueError:
        raise SettingsError(f"{name} cannot be {text!r}") from None


def secret(name: str) -> str | None:
    """The variable, or else the contents of the file that `NAME_FILE` names."""
    if (value := variable(name, str)) or not (path := variable(f"{name}_FILE", Path)):
        return value
    try:
        value = path.read_text("utf-8-sig").strip()
    except (OSError, UnicodeError) as error:
        reason = getattr(error, "strerror", "not UTF-8 text")
        raise SettingsError(f"{name}_FILE: {path}: {reason}") from None
    if not value:
        raise SettingsError(f"{name}_FILE: {path} is empty")
    return value
