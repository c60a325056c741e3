"""Figures and Markdown from the experiments' results."""

import inspect
import math
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from benchmarks.claims.results import Experiment, Panel, Result

_INTRODUCTION = """# The papers' claims, measured

    python -m benchmarks.claims

writes this page and its figures from generated data with fixed seeds, and fails if a claim does not
hold. The papers are Gaillard and Gerchinovitz (COLT 2015) on [chaining](chaining.md), and
Kuzborskij and Cesa-Bianchi (NeurIPS 2017) on learning the metric. In the figures a solid line is
measured, and the dashed line of its color is its bound. A slope is the e of a fitted T^e.
"""


def figure_path(experiment: Experiment) -> str:
    return f"claims/{experiment.__name__}.png"


def _draw_panel(axes: Axes, panel: Panel) -> None:
    for curve in panel.curves:
        marker = "o" if np.size(curve.x) <= 15 else None
        (line,) = axes.plot(curve.x, curve.y, label=curve.label, marker=marker, markersize=3)
        if curve.bound is not None:
            axes.plot(curve.x, curve.bound, "--", color=line.get_color(), linewidth=1)
    axes.set(xscale=panel.x_scale, yscale=panel.y_scale, xlabel=panel.x_label, ylabel=panel.y_label)
    axes.set_title(panel.title, fontsize=10)
    axes.tick_params(which="both", labelsize=8)
    axes.grid(alpha=0.25)
    axes.legend(fontsize=8, frameon=False, loc="upper center", bbox_to_anchor=(0.5, -0.18))


def draw(result: Result, path: Path) -> None:
    """Write the figure as a PNG with a small palette, which takes a third of the bytes."""
    count = len(result.panels)
    columns = 2 if count == 4 else min(3, count)
    rows = math.ceil(count / columns)
    size = (max(3.9 * columns, 5.5), 4.3 * rows)
    figure = Figure(figsize=size, dpi=90, layout="constrained")
    for index, panel in enumerate(result.panels, start=1):
        _draw_panel(figure.add_subplot(rows, columns, index), panel)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    path.parent.mkdir(parents=True, exist_ok=True)
    image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    image.quantize(64, Image.Quantize.MAXCOVERAGE).save(path, optimize=True)


def table(results: Iterable[Result]) -> str:
    rows = [
        (finding.claim, finding.measured, "yes" if finding.holds else "**no**")
        for result in results
        for finding in result.findings
    ]
    lines = [("Claim", "Measured", "Holds"), ("---",) * 3, *rows]
    return "\n".join(f"| {' | '.join(c.replace('|', '&#124;') for c in line)} |" for line in lines)


def page(results: Mapping[Experiment, Result]) -> str:
    sections = [
        f"## {result.title}\n\n![{result.title}]({figure_path(experiment)})\n\n"
        f"{inspect.getdoc(experiment)}\n"
        for experiment, result in results.items()
    ]
    return "\n".join([_INTRODUCTION, table(results.values()), "", *sections])
