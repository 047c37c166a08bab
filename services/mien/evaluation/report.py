"""What a protocol gives: figures, and curves to plot."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from mien.core.arrays import Floats, Integers

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class Plot:
    name: str
    x_label: str
    y_label: str
    curves: Mapping[str, tuple[Floats, Floats]]
    log_x: bool = False

    def draw(self, axes: "Axes") -> None:
        for label, (x, y) in self.curves.items():
            axes.plot(x, y, label=label.replace("$", r"\$"))
        axes.set(xlabel=self.x_label, ylabel=self.y_label, xscale="log" if self.log_x else "linear")
        axes.grid(alpha=0.3)
        axes.legend()


@dataclass(frozen=True)
class Confusion:
    classes: Sequence[str]
    counts: Integers
    """A row for each true class, and a column for each answer."""
    name: str = "confusion"

    def draw(self, axes: "Axes") -> None:
        shares = self.counts / self.counts.sum(axis=1, keepdims=True).clip(1)
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
        for (row, column), share in np.ndenumerate(shares):
            colour = "white" if share > 0.5 else "black"
            axes.text(column, row, f"{share:.0%}", ha="center", va="center", color=colour)
        axes.set_xticks(range(len(self.classes)), self.classes)
        axes.set_yticks(range(len(self.classes)), self.classes)
        axes.set(xlabel="answer", ylabel="label")


@dataclass(frozen=True)
class Report:
    name: str
    figures: Mapping[str, float]
    plots: Sequence[Plot | Confusion]

    def to_json(self) -> str:
        return json.dumps({name: round(value, 4) for name, value in self.figures.items()})

    def save(self, folder: Path) -> list[Path]:
        """Write the figures as JSON and each plot as a PNG, and give their paths."""
        from matplotlib.figure import Figure

        folder.mkdir(parents=True, exist_ok=True)
        paths = [folder / f"{self.name}.json"]
        paths[0].write_text(self.to_json() + "\n")
        for plot in self.plots:
            figure = Figure(figsize=(6.4, 4.4), layout="constrained")
            plot.draw(figure.add_subplot(title=f"{self.name}: {plot.name}"))
            paths.append(folder / f"{self.name}-{plot.name}.png")
            figure.savefig(paths[-1], dpi=130)
        return paths
