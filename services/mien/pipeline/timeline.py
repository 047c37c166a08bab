"""A plot of each person's expression over time."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.patches import Patch

from mien.core.errors import MediaError
from mien.core.expressions import LABELS
from mien.core.files import replacing
from mien.media.fonts import font_for
from mien.pipeline.summary import Appearance

# Okabe and Ito's palette, which most colour-blind readers can tell apart.
_PALETTE = "#d55e00", "#009e73", "#cc79a7", "#f0e442", "#0072b2", "#e69f00", "#999999"
COLOURS = dict(zip(LABELS, _PALETTE, strict=True))
MOST_ROWS = 100


def save_timeline(appearances: Sequence[Appearance], path: Path) -> None:
    """A PNG with a row for each named person in each source, up to the hundred seen longest."""
    named = [seen for seen in appearances if seen.person and seen.expressions]
    rows = sorted(named, key=lambda seen: -seen.frames)[:MOST_ROWS]
    figure = Figure(figsize=(10, 1.5 + 0.4 * len(rows)), layout="constrained")
    axes = figure.add_subplot(xlabel="seconds")
    has_several_sources = len({seen.source for seen in rows}) > 1
    for row, seen in enumerate(rows):
        bars = [(start, end - start) for start, end, _ in seen.expressions]
        colours = [COLOURS[label] for _, _, label in seen.expressions]
        axes.broken_barh(bars, (row - 0.35, 0.7), color=colours)
        text = f"{seen.person}" + f", {Path(seen.source).name}" * has_several_sources
        text = text.encode(errors="replace").decode()
        place = {"transform": axes.get_yaxis_transform(), "ha": "right", "va": "center"}
        axes.text(-0.01, row, text, place, font=font_for(text), parse_math=False)
    axes.set(yticks=[], ylim=(len(rows) - 0.4, -0.6))
    keys = [Patch(color=colour, label=label) for label, colour in COLOURS.items()]
    figure.legend(handles=keys, loc="outside upper center", ncols=len(keys), frameon=False)
    try:
        with replacing(path) as draft:
            figure.savefig(draft, format="png", dpi=130)
    except OSError as error:
        raise MediaError(f"cannot write {path}: {error.strerror}") from error
