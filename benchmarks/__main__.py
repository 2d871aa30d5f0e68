import os
import platform
import sys

import psutil
import typer

from benchmarks import accuracy, labelling, laptop, nights, races, skew, workbench
from benchmarks.cluster import cluster
from benchmarks.contenders import HEAP, splink_model
from benchmarks.data import customers
from benchmarks.false_alarms import false_alarms
from benchmarks.lookup import lookup
from benchmarks.lookup_agreement import lookup_agreement
from benchmarks.preparing import preparing
from benchmarks.trips import trips
from benchmarks.write_histories import write_histories
from benchmarks.writes import waiting_writes, writes


def prepare() -> None:
    """Generate the inputs, install Splink and train its models, all of which are then kept."""
    for records in (1000, 100_000, 500_000, 1_000_000, 5_000_000, 10_000_000):
        print(customers(records).folder)
    for workload, records in (("dense", 500_000), ("sparse", 1_000_000)):
        print(splink_model(workload, customers(records)))


app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
for command in (
    prepare,
    laptop.laptop,
    races.ledger,
    cluster,
    races.wide,
    trips,
    races.dense,
    races.small,
    races.scale,
    nights.nightly,
    nights.checks,
    nights.nights,
    false_alarms,
    skew.skew,
    lookup,
    lookup_agreement,
    writes,
    waiting_writes,
    write_histories,
    preparing,
    workbench.workbench,
    accuracy.accuracy,
    labelling.labels,
    labelling.audits,
):
    app.command()(command)

if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    memory = psutil.virtual_memory().total / 2**30
    print(f"{platform.machine()}, {os.cpu_count()} cores, {memory:.0f} GB, heap {HEAP}")
    app()
