"""Finding an installed font that can write a given name."""

import logging
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path

import matplotlib
from matplotlib.ft2font import FT2Font

log = logging.getLogger(__name__)

# It comes with matplotlib, and covers Latin, Greek, Cyrillic, Arabic and Hebrew.
DEFAULT_FONT = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")


@lru_cache(maxsize=4096)
def font_for(text: str) -> Path:
    for path in _candidates():
        try:
            font = FT2Font(str(path))
        except (OSError, RuntimeError):
            continue
        if font.scalable and all(font.get_char_index(ord(letter)) for letter in text):
            return path
    log.warning("No installed font has every letter of %s; the Noto fonts cover most", text)
    return DEFAULT_FONT


def _candidates() -> Iterator[Path]:
    yield DEFAULT_FONT
    yield from _installed()


@cache
def _installed() -> list[Path]:
    """Plain sans-serif faces first."""
    from matplotlib.font_manager import findSystemFonts  # slow, and seldom needed

    paths = sorted(map(Path, findSystemFonts()))
    return sorted(paths, key=lambda path: ("Sans" not in path.name, "Regular" not in path.name))
