"""People's names: any script, kept as typed, and matched whatever their letter case."""

import unicodedata

from mien.core.errors import GalleryError

MAX_LENGTH = 200
# Control characters, undecodable bytes, and marks that reverse the text that follows.
_FORBIDDEN_CATEGORIES = ("Cc", "Cs")
_FORBIDDEN_DIRECTIONS = ("LRE", "RLE", "LRO", "RLO", "LRI", "RLI", "FSI")


def clean_name(name: str) -> str:
    """One spelling for one name: composed accents (macOS splits them), and single spaces."""
    cleaned = unicodedata.normalize("NFC", " ".join(name.split()))
    if not 0 < len(cleaned) <= MAX_LENGTH:
        raise GalleryError(f"a name must have from 1 to {MAX_LENGTH} characters")
    if any(
        unicodedata.category(letter) in _FORBIDDEN_CATEGORIES
        or unicodedata.bidirectional(letter) in _FORBIDDEN_DIRECTIONS
        for letter in cleaned
    ):
        raise GalleryError(f"the name {name!a} has control characters, or is not valid UTF-8")
    return cleaned


def key_of(name: str) -> str:
    return unicodedata.normalize("NFC", clean_name(name).casefold())
