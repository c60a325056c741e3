"""`chainreg demo`: a generated stream, learned live."""

import time
from typing import Any

import numpy as np
from numpy.typing import NDArray

import chainreg
from chainreg._values import Array
from chainreg.command import report
from chainreg.command.score import Baselines, Score

_FIRST_REPORT = 250
_STORY = """\
Forecasting the hourly rentals of a made-up bicycle fleet. Each row is forecast first and learned
after. Rentals follow the hour, the temperature, the rain and the district; wind, pressure and
lottery are decoys, and 5% of the temperatures are missing. The learner is told none of this.

Squared error over the variance of the rentals, on the later half of the rows so far:
"""


def rentals(rows: int, seed: int) -> tuple[dict[str, NDArray[Any]], Array]:
    """Generate a stream with a date, a category, gaps, an interaction and useless features."""
    rng = np.random.default_rng(seed)
    hours = np.arange(rows)
    temperature = rng.normal(16, 8, rows)
    rain = rng.exponential(2, rows) * (rng.random(rows) < 0.4)
    district = rng.integers(3, size=rows)
    daytime = 1.2 - np.cos(2 * np.pi * (hours - 2) / 24)
    comfort = np.exp(-(((temperature - 21) / 11) ** 2)) / (1 + 0.5 * rain)
    labels = 90 * daytime * comfort + np.array([70, 35, 20])[district] + rng.normal(0, 5, rows)
    features = {
        "time": np.datetime64("2024-01-01T00:00:00") + hours * np.timedelta64(1, "h"),
        "temperature": np.where(rng.random(rows) < 0.05, np.nan, temperature),
        "rain": rain,
        "district": np.array(["center", "harbor", "suburb"])[district],
        "wind": rng.gamma(2, 5, rows),
        "pressure": rng.normal(1013, 9, rows),
        "lottery": rng.random(rows),
    }
    return features, labels


def demo(rows: int, seed: int) -> None:
    """Print the error as the rows double, and then the features that were found."""
    features, labels = rentals(rows, seed)
    model, score, seconds = chainreg.Regressor(), Score(Baselines()), 0.0
    report.show(_STORY)
    report.show(f"{'rows':>10}" + "".join(f"{title:>14}" for title in report.TITLES.values()))
    while score.rows < rows:
        part = slice(score.rows, max(2 * score.rows, _FIRST_REPORT))
        batch = {name: values[part] for name, values in features.items()}
        began = time.perf_counter()
        forecasts = model.progressive(batch, labels[part])
        seconds += time.perf_counter() - began
        score.add(labels[part], forecasts)
        errors = [report.figure(error["nmse"]) for error in score.errors(later_half=True).values()]
        report.show(f"{score.rows:>10,}" + "".join(f"{error:>14}" for error in errors))
    summary = report.summarize(model, "rentals", score, seconds, seconds)
    report.show("\n".join(report.describe_shares(summary)))
    report.show(f"\n{rows / seconds:,.0f} rows a second, in {model.nbytes / 1e6:.1f} MB.")
    report.show("On your own data: chainreg run FILE --target COLUMN")
