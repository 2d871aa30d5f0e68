"""A store that a stream feeds."""

import os
import signal
import subprocess
import sys

import pytest
from pyspark.sql import functions as F

import matching
from tests.golden.masters import POLICY, golden_of, policy_with, rows
from tests.processes import ROOT
from tests.stores import contents, keys_in

BATCHES = ["id|who|name\n1|a|Ann\n2|b|Bo", "id|who|name\n2|a|Bob\n3|c|Cy"]
STREAM = """
import os, signal, sys
import matching
from matching.engine.session import spark_session

take_batch = matching.stream_into("store", "policy.yaml")

def take_and_die(batch, number):
    take_batch(batch, number)
    if str(number) in sys.argv:
        os.killpg(0, signal.SIGKILL)

files = spark_session().readStream.option("maxFilesPerTrigger", 1)
schema = "id string, who string, name string"
events = files.csv(os.path.abspath("in"), schema, sep="|", header=True)
writer = events.writeStream.foreachBatch(take_and_die).trigger(availableNow=True)
writer.start(checkpointLocation=os.path.abspath("checkpoint")).awaitTermination()
"""


def names_in(store):
    return {who: row["name"] for who, row in golden_of(store).items()}


@pytest.mark.long
def test_a_replayed_batch_changes_nothing_whatever_happened_since(spark, tmp_path):
    take, store = (
        matching.stream_into(tmp_path, policy_with()),
        matching.open_store(tmp_path, spark),
    )
    first = rows(spark, BATCHES[0])
    take(first.limit(0), 0)
    take(first, 1)
    take(first, 2)
    store.erase("1")
    for number in (1, 2):
        take(first.orderBy(F.desc("id")), number)
    assert (len(store.runs()), names_in(store)) == (3, {"b": "Bo"})

    # A new checkpoint counts from the start again, with other rows.
    again = rows(spark, BATCHES[1])
    take(again, 1)
    store.rollback(3)
    take(again, 1)
    assert names_in(store) == {"a": "Bob", "c": "Cy"}


def test_of_a_records_rows_in_one_batch_the_last_in_sequence_stands(spark, tmp_path):
    text = "id|who|name|n|gone\n1|a|New|10|\n1|a|New|10|\n1|a|Old|9|\n2|b|Bo|1|\n2|b|Bo|2|yes"
    batch = rows(spark, text)
    for sequence, message in ((None, "ids are repeated"), ("n", "Cast it"), ("m", "no column")):
        with pytest.raises(matching.MatchlakeError, match=message):
            matching.stream_into(tmp_path, policy_with(), sequence=sequence)(batch, 0)
    take = matching.stream_into(tmp_path, policy_with(), source="crm", sequence="n")
    take(batch.withColumn("n", F.col("n").cast("int")), 0)
    assert [
        (row["source"], row["name"]) for row in golden_of(matching.open_store(tmp_path)).values()
    ] == [("crm", "New")]


@pytest.mark.jvm
@pytest.mark.long
def test_a_stream_that_is_killed_and_restarted_ends_as_an_undisturbed_one(spark, tmp_path):
    (tmp_path / "policy.yaml").write_text(POLICY)
    (tmp_path / "in").mkdir()
    undisturbed = matching.stream_into(tmp_path / "undisturbed", tmp_path / "policy.yaml")
    for number, text in enumerate(BATCHES):
        (file := tmp_path / "in" / f"{number}.csv").write_text(text)
        os.utime(file, (file.stat().st_mtime - 100 + number,) * 2)
        undisturbed(rows(spark, text), number)

    def stream(*fatal_batches):
        environment = os.environ | {"MATCHLAKE_ENGINE": "spark", "PYTHONPATH": str(ROOT)}
        command = [sys.executable, "-c", STREAM, *fatal_batches]
        return subprocess.run(command, cwd=tmp_path, env=environment, start_new_session=True)

    # The store has the batch and the checkpoint has not, so Spark replays it.
    assert stream("0").returncode == -signal.SIGKILL
    assert set(keys_in(tmp_path / "store")) == {"1", "2"}
    assert stream().returncode == 0
    assert contents(tmp_path / "store") == contents(tmp_path / "undisturbed")
    assert len(matching.open_store(tmp_path / "store", spark).runs()) == len(BATCHES)
