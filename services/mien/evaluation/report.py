"""What a protocol gives: figures, and curves to plot."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from mien.core.arrays import Floats

Progress: TypeAlias = Callable[[Iterable[Any], int], Iterable[Any]]
"""Wraps a long loop, given its length."""


def no_progress(items: Iterable[Any], _total: int) -> Iterable[Any]:
    return items


@dataclass(frozen=True)
class Plot:
    name: str
    x_label: str
    y_label: str
    curves: Mapping[str, tuple[Floats, Floats]]
    log_x: bool = False


@dataclass(frozen=True)
class Report:
    name: str
    figures: Mapping[str, float]
    plots: Sequence[Plot]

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
            axes = figure.add_subplot(xlabel=plot.x_label, ylabel=plot.y_label)
            for label, (x, y) in plot.curves.items():
                axes.plot(x, y, label=label.replace("$", r"\$"))
            axes.set(title=f"{self.name}: {plot.name}", xscale="log" if plot.log_x else "linear")
            axes.grid(alpha=0.3)
            axes.legend()
            paths.append(folder / f"{self.name}-{plot.name}.png")
            figure.savefig(paths[-1], dpi=130)
        return paths
