"""The PySpark example, run as users run it. Needs Java 17; select it with `pytest -m spark`."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import chainreg

EXAMPLE = Path(__file__).parents[1] / "examples" / "spark_model_per_key.py"
LOCAL_MODE = {
    "spark.master": "local[1]",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.sql.shuffle.partitions": "2",
    "spark.sql.execution.arrow.maxRecordsPerBatch": "64",  # A site's rows come in several chunks.
}


def run_example(folder):
    options = " ".join(f"--conf {name}={value}" for name, value in LOCAL_MODE.items())
    environment = {
        "PYSPARK_SUBMIT_ARGS": f"{options} pyspark-shell",
        "PYSPARK_PYTHON": sys.executable,
        "SPARK_LOCAL_IP": "127.0.0.1",
    }
    command = [sys.executable, EXAMPLE, *(folder / n for n in ("readings", "forecasts", "state"))]
    subprocess.run(command, env=os.environ | environment, cwd=folder, check=True, timeout=300)


@pytest.mark.spark
def test_a_restart_from_the_checkpoint_matches_a_plain_loop(tmp_path):
    rng, steps = np.random.default_rng(0), np.arange(900)
    readings = pd.DataFrame(
        {
            "site": np.where(steps > 800, "late", rng.choice(["north", "south"], len(steps))),
            "step": steps,
            "temperature": rng.integers(0, 120, len(steps)) / 4,  # Exact as decimal text.
            "wind": np.where(steps % 17, rng.integers(0, 80, len(steps)) / 4, np.nan),
        }
    )
    comfort = np.where(readings.site == "north", 12, 20)
    readings["load"] = abs(readings.temperature - comfort) + rng.integers(0, 4, len(steps))

    (tmp_path / "readings").mkdir()
    for number, part in enumerate([readings[:500], readings[500:]]):
        shuffled = part.sample(frac=1, random_state=number)
        shuffled.to_json(tmp_path / "readings" / f"{number}.json", orient="records", lines=True)
        run_example(tmp_path)  # A new process and a new JVM each time.

    models, expected = {site: chainreg.Regressor() for site in set(readings.site)}, []
    for row in readings.itertuples():
        x = {"temperature": row.temperature, "wind": row.wind}
        expected.append(models[row.site].predict_one(x))
        models[row.site].learn_one(x, row.load)
    forecasts = pd.read_parquet(tmp_path / "forecasts").sort_values("step")
    assert forecasts.step.tolist() == steps.tolist()
    assert forecasts.forecast.tolist() == expected
