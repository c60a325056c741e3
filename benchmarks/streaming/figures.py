"""The pictures of error against speed."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter
from matplotlib.transforms import Bbox

from benchmarks.streaming.tradeoff import Point

OURS, THEIRS = "#c2410c", "#475569"
_PLACES = [(8, 0, "left"), (-8, 0, "right"), (0, 10, "center"), (0, -11, "center")]


def _axes(title: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(8, 4.6), dpi=130, layout="constrained")
    ax = figure.add_subplot(xscale="log", xlabel="Rows a second, one thread (median)")
    ax.set_ylabel("Error over the best streaming peer's\n(geometric mean; lower is better)")
    ax.set_title(title, loc="left")
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    ax.xaxis.set(major_formatter=EngFormatter(sep=""), minor_formatter=NullFormatter())
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(color="0.92")
    ax.set_axisbelow(True)
    ax.margins(0.15, 0.12)
    return figure, ax


def _annotate(figure: Figure, ax: Axes, points: Sequence[Point], colors: Sequence[str]) -> None:
    """Put each label on the first side of its point where it covers nothing."""
    figure.draw_without_rendering()
    spots = [(point.rows_per_second, point.error) for point in points]
    taken = [Bbox([spot, spot]).padded(6) for spot in ax.transData.transform(spots)]
    for point, spot, color in zip(points, spots, colors, strict=True):
        text = ax.annotate(point.label, spot, (0, 0), textcoords="offset points", va="center")
        text.set(color=color, fontsize=9, in_layout=False)
        for right, up, side in [*_PLACES, _PLACES[0]]:
            text.set(position=(right, up), horizontalalignment=side)
            box = text.get_window_extent()
            if not box.count_overlaps(taken) and ax.bbox.x0 < box.x0 and box.x1 < ax.bbox.x1:
                break
        taken.append(box)


def error_against_speed(ours: Point, others: list[Point], streams: int, path: Path) -> None:
    """Draw us among the peers. One whose error is off the scale sits at the top, as an arrow."""
    figure, ax = _axes(f"Forecast, then learn: {streams} real streams at default settings")
    ceiling = 4.5
    shown = [Point("chainreg.Regressor", ours.error, ours.rows_per_second)]
    ax.plot(ours.rows_per_second, ours.error, "o", color=OURS, markersize=10)
    for point in others:
        beyond = point.error > ceiling
        label = f"{point.label} (error {point.error:,.0f})" if beyond else point.label
        shown.append(Point(label, min(point.error, ceiling), point.rows_per_second))
        style = {"color": THEIRS, "markerfacecolor": THEIRS if point.timed_here else "white"}
        ax.plot(point.rows_per_second, shown[-1].error, "^" if beyond else "o", **style)
    ax.axhline(1, color="0.6", linestyle="--", linewidth=0.9, label="best peer on each stream")
    ax.legend(loc="lower left", frameon=False, fontsize=9)
    ax.set_ylim(bottom=0)
    _annotate(figure, ax, shown, [OURS] + [THEIRS] * len(others))
    figure.savefig(path)


def centers_curve(points: list[Point], default: Point, path: Path) -> None:
    """Draw what the `centers` setting trades."""
    figure, ax = _axes("Regressor(centers=...): accuracy against speed")
    ax.plot([p.rows_per_second for p in points], [p.error for p in points], "o-", color=THEIRS)
    ax.plot(default.rows_per_second, default.error, "o", color=OURS, markersize=10, label="default")
    ax.legend(loc="upper center", frameon=False)
    for point in points:
        spot = (point.rows_per_second, point.error)
        ax.annotate(point.label, spot, (-4, 8), textcoords="offset points", ha="right")
    figure.savefig(path)
