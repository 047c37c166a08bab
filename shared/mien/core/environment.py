"""Settings from environment variables."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from mien.core.errors import SettingsError

T = TypeVar("T")

# `docker run --env-file` and Windows's `set` leave these in a value, where a shell drops them.
_QUOTES_OR_COMMENT = re.compile(r"""^(["']).*\1$|\s#\s""")
_FORMS: dict[object, str] = {
    int: "write a whole number, with no unit",
    float: "write a plain number, with a point before any decimals",
}


def variable(name: str, parse: Callable[[str], T]) -> T | None:
    """An empty variable counts as unset, since that is how Compose passes on one that is."""
    text = _text_of(name)
    if _QUOTES_OR_COMMENT.search(text) and not Path(text).exists():
        raise SettingsError(f"{name} cannot be {text!r}: leave out the quotes or the comment")
    try:
        return parse(text) if text else None
    except ValueError as error:
        raise SettingsError(f"{name} cannot be {text!r}: {_FORMS.get(parse, error)}") from None


def secret(name: str) -> str | None:
    """The variable, or else the contents of the file that `NAME_FILE` names."""
    if (value := _text_of(name) or None) or not (path := variable(f"{name}_FILE", Path)):
        return value
    try:
        value = path.read_text("utf-8-sig").strip()
    except (OSError, UnicodeError) as error:
        reason = getattr(error, "strerror", "not UTF-8 text")
        raise SettingsError(f"{name}_FILE: {path}: {reason}") from None
    if not value:
        raise SettingsError(f"{name}_FILE: {path} is empty")
    return value


def _text_of(name: str) -> str:
    return os.environ.get(name, "").strip()
