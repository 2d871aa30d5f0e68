"""`matchlake demo`: the whole flow, on invented customers."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import matching
from matching.cli import display, evaluating, learning, running
from matching.errors import MatchlakeError

if TYPE_CHECKING:
    import pandas as pd

# Numbered, since a run on the store of a demo with other sources would keep their records.
_MARKER = ".matchlake-demo-2"
_SHOWN_COLUMNS = 4


def demo(
    out: Annotated[Path, typer.Option(help="A folder for its files.")] = Path("matchlake-demo"),
    records: Annotated[int, typer.Option(min=500, help="How many customers to invent.")] = 3000,
) -> None:
    """Invent three systems' customers, learn a policy, match them and show the result."""
    _claim(out)
    systems = _invent(out, records)
    policy, store, truth = out / "policy.yaml", str(out / "store"), str(out / "truth.csv")
    inputs = [f"{name}={out / name}.csv" for name in systems]
    ids = [f"{name}={table.columns[0]}" for name, table in systems.items()]

    _announce("init", *_repeated("--input", inputs), *_repeated("--id", ids), "--out", policy)
    learning.init(inputs, policy, ids)

    _announce("run", policy, *_repeated("--input", inputs), "--store", store)
    running.run(store, policy, inputs, accept=True)

    display.say("\nOne cluster, and its golden record, in which the latest record leads:", "bold")
    _show_cluster(matching.open_store(store), systems)

    _announce("evaluate", store, "--truth", truth, "--brief")
    evaluating.evaluate(store, truth, brief=True)

    display.say("\nLook further:", "bold")
    display.say(_line("export", store, "golden_records", "--to", out / "golden.xlsx"))
    display.say(_line("report", store, "--out", out / "report.html"))
    display.say(_line("workbench", store, "--policy", policy))


def _claim(folder: Path) -> None:
    """The demo writes only into a new folder, or over its own files."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()) and not (folder / _MARKER).exists():
            raise MatchlakeError(f"{folder} holds other files. Name a new folder with --out.")
        (folder / _MARKER).touch()
    except OSError as error:
        raise MatchlakeError(f"Cannot write to {folder}: {error.strerror}.") from None


def _invent(folder: Path, count: int) -> dict[str, "pd.DataFrame"]:
    from matching.demo.customers import generate_customers
    from matching.demo.systems import deal_to_systems

    invented = generate_customers(count)
    systems = deal_to_systems(invented)
    tables = systems | {
        "customers": invented.drop(columns=["entity_id", "household_id"]),
        "truth": invented[["record_id", "entity_id"]],
    }
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False)
    display.say(
        f"Wrote {count:,} invented customers into {folder}, as three systems with unlike columns "
        "would keep them. truth.csv says who is who, and customers.csv has them all in one table."
    )
    for name, table in systems.items():
        display.say(f"  {name}.csv: {', '.join(table.columns)}")
    return systems


def _show_cluster(store: "matching.Store", systems: dict[str, "pd.DataFrame"]) -> None:
    """A small cluster to which as many systems as possible gave a record."""
    from matching.policy.mapping import common_names, map_record

    keys = store.table("match_keys").where("cluster_size <= 5").toPandas()
    sizes = keys.groupby("match_key").source.agg(["nunique", "count"])
    key = sizes.sort_values(["nunique", "count", "match_key"]).index[-1]
    settings, rows = store.policy().settings, []
    shown = common_names(settings)[:_SHOWN_COLUMNS]
    for source, table in systems.items():
        ids = keys.record_id[(keys.match_key == key) & (keys.source == source)]
        for own in table[table.iloc[:, 0].isin(ids)].to_dict("records"):
            rows.append([source, *map(map_record(settings, source, own).get, shown)])
    golden = store.table("golden_records")
    merged = golden.where(golden.match_key == key).select(*shown).head(1)[0]
    display.show_table(["source", *shown], [*rows, ["golden", *merged]])


def _repeated(flag: str, values: list[str]) -> list[str]:
    return [word for value in values for word in (flag, value)]


def _line(*arguments: object) -> str:
    return shlex.join(["matchlake", *map(str, arguments)])


def _announce(*arguments: object) -> None:
    display.say(f"\n$ {_line(*arguments)}", "bold cyan")
