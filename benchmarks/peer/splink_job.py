"""Splink's side of a benchmark. It runs in an environment of its own, without Matchlake.

splink_job.py train WORKLOAD DATA MODEL
splink_job.py duckdb|spark WORKLOAD MODEL RECORDS OUTPUT [SPARK_SETTING=VALUE ...]
"""

import json
import logging
import os
import sys
from pathlib import Path
from typing import Any

from splink import Linker
from splink_model import cleaning, settings, windows

_THRESHOLDS = range(15, 39, 3)


def train(workload: str, data: str, model: str) -> None:
    """From the truth itself, and with the threshold that suits the truth best."""
    api, connection = _duckdb(f"{data}/records")
    connection.read_parquet(f"{data}/truth/*.parquet").create_view("truth")
    connection.execute("create table labelled as from clean join truth using (record_id)")
    linker = Linker(api.register("labelled"), settings(workload), log_level=logging.ERROR)
    linker.training.estimate_probability_two_random_records_match(
        ["l.entity_id = r.entity_id"], recall=1.0
    )
    linker.training.estimate_u_using_random_sampling(max_pairs=2e7, seed=1)
    linker.training.estimate_m_from_label_column("entity_id")
    linker.misc.save_model_to_json(f"{model}/model.json")
    pairs = linker.inference.predict(threshold_match_weight=_THRESHOLDS[0])
    best = max(_THRESHOLDS, key=lambda weight: _f1(linker, pairs, weight))
    Path(model, "threshold").write_text(str(best))


def match(engine: str, workload: str, model: str, records: str, output: str, *given: str) -> None:
    api, table = _spark(records, output, given) if engine == "spark" else _duckdb(records)
    trained = json.loads(Path(model, "model.json").read_text())
    trained = _for_spark(trained) if engine == "spark" else trained
    trained["blocking_rules_to_generate_predictions"] = windows(workload)
    source = api.register(table if engine == "spark" else "clean")
    linker = Linker(source, trained, log_level=logging.ERROR)
    threshold = float(Path(model, "threshold").read_text())
    pairs = linker.inference.predict(threshold_match_weight=threshold)
    clusters = linker.clustering.cluster_pairwise_predictions_at_threshold(pairs)
    keys = f"select record_id, cluster_id as match_key from {clusters.physical_name}"
    if engine == "spark":
        table.sparkSession.sql(keys).write.parquet(f"{output}/keys.parquet")
    else:
        table.sql(keys).write_parquet(f"{output}/keys.parquet")


def _duckdb(records: str) -> tuple[Any, Any]:
    import duckdb
    from splink import DuckDBAPI

    connection = duckdb.connect(config={"preserve_insertion_order": False})
    connection.read_parquet(f"{records}/*.parquet").create_view("records")
    connection.execute(f"create table clean as {cleaning('duckdb', 'records')}")
    return DuckDBAPI(connection), connection


def _spark(records: str, output: str, given: tuple[str, ...]) -> tuple[Any, Any]:
    from pyspark.sql import SparkSession
    from splink.backends.spark import SparkAPI, similarity_jar_location

    os.environ["PYSPARK_PYTHON"] = sys.executable
    chosen: dict[str, Any] = dict(setting.split("=", 1) for setting in given)
    lineage, partitions = chosen.pop("lineage"), int(chosen.pop("partitions"))
    chosen["spark.driver.extraClassPath"] = similarity_jar_location()
    spark = SparkSession.builder.config(map=chosen).getOrCreate()
    spark.sparkContext.setCheckpointDir(f"{output}/checkpoints")
    spark.read.parquet(records).createTempView("records")
    spark.sql(cleaning("spark", "records")).write.parquet(f"{output}/clean")
    api = SparkAPI(
        spark_session=spark, break_lineage_method=lineage, num_partitions_on_repartition=partitions
    )
    return api, spark.read.parquet(f"{output}/clean")


def _for_spark(trained: dict[str, Any]) -> dict[str, Any]:
    """The model holds SQL, and was trained on DuckDB."""
    text = json.dumps(trained).replace('\\"', "`").replace('"duckdb"', '"spark"')
    return json.loads(text.replace("jaro_winkler_similarity", "jaro_winkler"))


def _f1(linker: Linker, pairs: Any, weight: float) -> float:
    clusters = linker.clustering.cluster_pairwise_predictions_at_threshold(
        pairs, threshold_match_weight=weight
    )
    rows = clusters.as_duckdbpyrelation()
    right, found, true = (
        rows.aggregate("count(*) as n", group).sum("n * (n - 1)").fetchall()[0][0]
        for group in ("cluster_id, entity_id", "cluster_id", "entity_id")
    )
    return 2 * right / (found + true)


if __name__ == "__main__":
    if sys.argv[1] == "train":
        train(*sys.argv[2:])
    else:
        match(*sys.argv[1:])
