"""One chainreg model for each key, on PySpark Structured Streaming.

    python examples/spark_model_per_key.py READINGS FORECASTS CHECKPOINT

READINGS is a folder of JSON Lines files. Each row is forecast and then learned by its own site's
model, and the forecasts go to the folder FORECASTS as Parquet. The models are Spark's state, so a
second run with the same CHECKPOINT takes only the new files and goes on where the first stopped.
"""

import argparse
from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd
from pyspark.sql import SparkSession
from pyspark.sql.streaming.state import GroupState, GroupStateTimeout

import chainreg

READINGS = "site string, step long, temperature double, wind double, load double"
FEATURES = ["temperature", "wind"]


def forecast_then_learn(
    _key: Any, chunks: Iterable[pd.DataFrame], state: GroupState
) -> Iterator[pd.DataFrame]:
    """Take one site's rows of one micro-batch through that site's model."""
    model = chainreg.from_bytes(bytes(state.get[0])) if state.exists else chainreg.Regressor()
    rows = pd.concat(chunks).sort_values("step")  # Spark keeps no order within a micro-batch.
    forecasts = model.progressive(rows[FEATURES], rows["load"])
    state.update((model.to_bytes(),))
    yield rows[["site", "step"]].assign(forecast=forecasts)


def main() -> None:
    """Process the files that have arrived since the last run, then stop."""
    parser = argparse.ArgumentParser(description="One chainreg model for each site, on Spark.")
    for folder in ("readings", "forecasts", "checkpoint"):
        parser.add_argument(folder)
    folders = parser.parse_args()

    with SparkSession.builder.appName("chainreg").getOrCreate() as spark:
        forecasts = (
            spark.readStream.json(folders.readings, schema=READINGS, mode="FAILFAST")
            .groupBy("site")
            .applyInPandasWithState(
                forecast_then_learn,
                outputStructType="site string, step long, forecast double",
                stateStructType="model binary",
                outputMode="append",
                timeoutConf=GroupStateTimeout.NoTimeout,
            )
        )
        forecasts.writeStream.trigger(availableNow=True).start(
            folders.forecasts, format="parquet", checkpointLocation=folders.checkpoint
        ).awaitTermination()


if __name__ == "__main__":
    main()
