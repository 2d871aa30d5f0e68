"""Reading and writing tables of a real PostgreSQL."""

import datetime as dt
import os
import subprocess
import sys
import traceback
from decimal import Decimal
from pathlib import Path
from types import SimpleNamespace

import pyarrow.parquet as pq
import pytest

from matching.cli.app import main
from matching.errors import MatchlakeError
from matching.outputs.exports.writing import write_export
from matching.sources.jdbc import writing_settings
from matching.sources.reading import read_source
from tests.postgres import find_programs, running_postgres

USER, PASSWORD = "steward", "s3cret-Pa55"


@pytest.fixture(scope="module")
def database():
    programs = find_programs()
    if programs is None:
        pytest.skip("needs PostgreSQL's initdb and pg_ctl")
    with running_postgres(programs, USER, PASSWORD) as port:

        def sql(statement):
            command = [programs / "psql", f"postgresql://{USER}@127.0.0.1:{port}/postgres"]
            environment = os.environ | {"PGPASSWORD": PASSWORD, "PGCLIENTENCODING": "UTF8"}
            answer = subprocess.check_output([*command, "-XAtc", statement], env=environment)
            return answer.decode().splitlines()

        sql("""CREATE SCHEMA crm;
               CREATE TABLE crm."All People" AS
               SELECT 'é' || n AS name, nullif(n, 7) AS "Row No", date '2024-01-01' + n AS seen,
                      1.50::numeric(5, 2) AS paid, array['0' || n] AS phones
               FROM generate_series(1, 100) n""")
        yield SimpleNamespace(url=f"jdbc:postgresql://127.0.0.1:{port}/postgres", sql=sql)


@pytest.fixture(autouse=True)
def password(monkeypatch):
    monkeypatch.setenv("MATCHLAKE_JDBC_PASSWORD", PASSWORD)


def options(table='crm."All People"', **others):
    return {"table": table, "user": USER, **others}


@pytest.mark.parametrize(
    ("split", "partitions"), [({}, 4), ({"partition_column": "SEEN", "partitions": "3"}, 3)]
)
def test_every_row_is_read_once_in_partitions(jvm, database, split, partitions):
    frame = read_source(jvm, database.url, options(**split))
    parts = frame.selectExpr("*", "spark_partition_id() AS part").collect()
    assert len({row.part for row in parts}) == partitions
    assert sorted(row.name for row in parts) == sorted(f"é{n}" for n in range(1, 101))
    seventh = next(row[:5] for row in parts if row.name == "é7")
    assert seventh == ("é7", None, dt.date(2024, 1, 8), Decimal("1.50"), ["07"])


def test_an_empty_table(jvm, database):
    database.sql("CREATE TABLE nobody (id bigint)")
    assert read_source(jvm, database.url, options("nobody")).collect() == []


@pytest.mark.long
def test_a_user_named_as_an_address_and_a_password_in_a_file(jvm, database, monkeypatch, tmp_path):
    database.sql("""CREATE USER "me@corp" SUPERUSER PASSWORD 'in a file'""")
    (tmp_path / "password").write_text("in a file\n")
    monkeypatch.delenv("MATCHLAKE_JDBC_PASSWORD")
    monkeypatch.setenv("MATCHLAKE_JDBC_PASSWORD_FILE", str(tmp_path / "password"))
    frame = read_source(jvm, f"{database.url}?user=me@corp", {"table": 'crm."All People"'})
    assert frame.count() == 100


def test_spark_takes_the_column_types_that_oracle_is_given(jvm, database):
    frame = jvm.range(1).selectExpr("id", "repeat('a', 300) AS `Given Names`")
    settings = writing_settings("jdbc:oracle:thin:@db", frame.schema)
    login = {"user": USER, "password": PASSWORD, "driver": "org.postgresql.Driver"}
    frame.write.options(**settings).jdbc(database.url, "wide", properties=login)
    lengths = "SELECT max(character_maximum_length) FROM information_schema.columns"
    assert database.sql(f"{lengths} WHERE table_name = 'wide'") == ["4000"]


def test_a_table_is_replaced_only_when_asked(jvm, database):
    frame = jvm.range(0, 8, 1, 2).selectExpr("id", "array('=a') AS `Given Names`")
    write_export(frame, database.url, options("crm.golden"))
    assert database.sql('SELECT "Given Names" FROM crm.golden WHERE id = 7') == ['["=a"]']
    with pytest.raises(MatchlakeError, match=r"already exists.*mode=overwrite"):
        write_export(frame, database.url, options("crm.golden"))
    write_export(frame, database.url, options("crm.golden", mode="append"))
    assert database.sql("SELECT count(*) FROM crm.golden") == ["16"]
    write_export(frame.limit(3), database.url, options("crm.golden", mode="overwrite"))
    assert database.sql("SELECT count(*) FROM crm.golden") == ["3"]


def test_an_export_is_one_transaction_unless_it_is_given_partitions(jvm, database):
    frame = jvm.range(0, 8, 1, 2)
    database.sql("CREATE TABLE small (id bigint CHECK (id < 7))")
    with pytest.raises(MatchlakeError, match="Cannot write the table small"):
        write_export(frame, database.url, options("small", mode="append"))
    assert database.sql("SELECT count(*) FROM small") == ["0"]
    write_export(frame, database.url, options("parts", partitions="2"))
    assert database.sql("SELECT count(DISTINCT xmin::text) FROM parts") == ["2"]


COPY_TWICE = """
import sys
from matching.errors import MatchlakeError
from matching.engine.session import spark_session
from matching.outputs.exports.writing import write_export
from matching.sources.reading import read_source

url, user = sys.argv[1:]
spark = spark_session()
frame = read_source(spark, url, {"table": "one", "user": user})
frame.explain(extended=True)
try:
    write_export(frame, url, {"table": "one", "user": user, "mode": "append"})
except MatchlakeError as error:
    print("Refused:", error)
"""


@pytest.mark.jvm
@pytest.mark.long
def test_logs_plans_and_errors_hold_no_password_and_no_record(database, tmp_path):
    database.sql("CREATE TABLE one (name text PRIMARY KEY); INSERT INTO one VALUES ('Zelda')")
    events = (
        f" spark.eventLog.enabled=true spark.eventLog.dir={tmp_path}"
        " spark.eventLog.compress=false spark.eventLog.rolling.enabled=true"
    )
    environment = os.environ | {
        "MATCHLAKE_SPARK_LOG": "info",
        "MATCHLAKE_SPARK_CONF": os.environ["MATCHLAKE_SPARK_CONF"] + events,
    }
    command = [sys.executable, "-c", COPY_TWICE, database.url, USER]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    refusal = done.stdout.partition("Refused: ")[2]
    assert refusal.startswith("Cannot write the table one: ERROR: duplicate key"), refusal
    events = "".join(path.read_text() for path in tmp_path.rglob("events_*"))
    said = done.stdout + done.stderr + events
    for sign in ("JDBCRelation", "INFO DAGScheduler", "SparkListenerSQLExecution"):
        assert sign in said
    assert PASSWORD not in said
    assert "Zelda" not in said


@pytest.mark.parametrize(
    ("suffix", "given", "message"),
    [
        ("", options(password_env="OTHER"), "password authentication failed"),
        ("", options(password_env=PASSWORD), "is not set"),
        ("", options(password=PASSWORD), "never an option"),
        (f"?password={PASSWORD}", options(), "URL holds a password"),
        ("", {}, "needs a table"),
        ("", options("missing"), '"missing" does not exist'),
        ("", options("x; DROP TABLE y"), "not a table's name"),
        ("", options(partition_column="sene"), 'Did you mean "seen"'),
        ("", options(partition_column="name"), "numbers or dates"),
        ("", options(driver="no.Driver"), "JDBC driver"),
    ],
)
def test_refusals_hold_no_password(jvm, database, monkeypatch, suffix, given, message):
    monkeypatch.setenv("OTHER", f"not-{PASSWORD}")
    with pytest.raises(MatchlakeError, match=message) as caught:
        read_source(jvm, database.url + suffix, given)
    assert PASSWORD not in "".join(traceback.format_exception(caught.value))


@pytest.mark.long
def test_a_run_from_a_table_to_a_table(jvm, database, tmp_path, capfd):
    database.sql("""CREATE TABLE crm.customers AS
                    SELECT n AS "Customer No", 'Name ' || n / 2 AS name,
                           date '1980-01-01' + n / 2 AS born
                    FROM generate_series(0, 19) n""")
    (tmp_path / "policy.yaml").write_text("""
        version: 1
        record: {id: Customer No}
        fields: {name: text, born: date}
        rules:
          same: {compare: [{field: name, weight: 100}], thresholds: [{at: 100, action: merge}]}
        passes: {born: {window: [born]}}""")
    store = tmp_path / "store"
    reading = ["--input", database.url, "--read", "table=crm.customers", "--read", f"user={USER}"]
    writing = ["--to", database.url, "--write", "table=crm.keys", "--write", f"user={USER}"]
    for command in (
        ["run", tmp_path / "policy.yaml", "--store", store, "--summary", tmp_path / "s", *reading],
        ["export", store, "match_keys", *writing],
    ):
        with pytest.raises(SystemExit, match="0"):
            main(list(map(str, command)))

    clusters = "SELECT string_agg(record_id, ' ' ORDER BY record_id::int) FROM crm.keys"
    found = database.sql(f"{clusters} GROUP BY match_key")
    assert sorted(found) == sorted(f"{n} {n + 1}" for n in range(0, 20, 2))
    written = "".join(capfd.readouterr())
    for path in filter(Path.is_file, tmp_path.rglob("*")):
        is_parquet = path.suffix == ".parquet"
        written += str(pq.read_table(path).to_pylist() if is_parquet else path.read_bytes())
    assert "Name 7" in written
    assert PASSWORD not in written
