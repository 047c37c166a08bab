"""The README and the pages under docs/, taken apart for their tests."""

import re
import shlex
from dataclasses import dataclass
from itertools import dropwhile, groupby
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[1]
NOT_RUN = "<!-- not run"
"""Begins a comment above a block that cannot be run as it stands, such as a fragment."""


@dataclass(frozen=True)
class Block:
    text: str
    is_runnable: bool

    @property
    def commands(self):
        """The arguments of each call of `mien`."""
        lines = self.text.replace("\\\n", " ").splitlines()
        parts = (part for line in lines if re.search(r"\bmien\s", line) for part in _parts(line))
        return [words[1:] for words in parts if words[:1] == ["mien"]]


class Page:
    def __init__(self, path):
        self.path = path
        self.text = path.read_text("utf-8")
        self._tokens = MarkdownIt().enable("table").parse(self.text)
        self._inline = [child for token in self._tokens for child in token.children or ()]

    def __repr__(self):
        return self.path.name

    def blocks(self, *languages):
        return [
            Block(token.content, not before.content.startswith(NOT_RUN))
            for before, token in zip(self._tokens, self._tokens[1:], strict=False)
            if token.type == "fence" and token.info in languages
        ]

    @property
    def shell_blocks(self):
        return self.blocks("sh", "bash", "shell")

    @property
    def code_spans(self):
        return [token.content for token in self._inline if token.type == "code_inline"]

    @property
    def links(self):
        targets = (token.attrGet("href") or token.attrGet("src") for token in self._inline)
        return [target for target in targets if target and "://" not in target]

    @property
    def anchors(self):
        """As GitHub makes them from the headings."""
        return {
            re.sub(r"[^\w -]", "", token.content.lower()).replace(" ", "-")
            for before, token in zip(self._tokens, self._tokens[1:], strict=False)
            if before.type == "heading_open"
        }


def _parts(line):
    """The words of each command in a pipeline or list, without leading variables."""
    words = shlex.shlex(line, posix=True, punctuation_chars=True)
    words.whitespace_split = True
    for is_operator, part in groupby(words, lambda word: word[:1] in tuple("|&;<>()")):
        if not is_operator:
            yield list(dropwhile(re.compile(r"[A-Z_]+=").match, part))


PAGES = list(map(Page, [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]))
