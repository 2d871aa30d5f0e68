"""`matchlake demo`: the whole flow, on invented customers."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

import matching
from matching.cli import display, evaluating, learning, running
from matching.errors import MatchlakeError

_MARKER = ".matchlake-demo"
_SHOWN = ("record_id", "first_name", "last_name", "street", "dob", "phone")


def demo(
    out: Annotated[Path, typer.Option(help="A folder for its files.")] = Path("matchlake-demo"),
    records: Annotated[int, typer.Option(min=500, help="How many customers to invent.")] = 3000,
) -> None:
    """Invent customers, learn a policy, match them and show the result."""
    customers, truth = _invent(out, records)
    policy, store = out / "policy.yaml", str(out / "store")

    _announce("init", "--input", customers, "--id", "record_id", "--out", policy)
    learning.init([customers], ["record_id"], policy)

    _announce("run", policy, "--input", customers, "--store", store)
    running.run(store, policy, [customers], allow_deletions=True)

    display.say("\nOne cluster, and its golden record:", "bold")
    _show_cluster(matching.open_store(store), customers)

    _announce("evaluate", store, "--truth", truth, "--brief")
    evaluating.evaluate(store, truth, brief=True)

    display.say("\nLook further:", "bold")
    display.say(_line("export", store, "golden_records", "--to", out / "golden.xlsx"))
    display.say(_line("report", store, "--out", out / "report.html"))
    display.say(_line("workbench", store, "--policy", policy))


def _invent(folder: Path, count: int) -> tuple[str, str]:
    from matching.demo.customers import generate_customers

    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()) and not (folder / _MARKER).exists():
            raise MatchlakeError(f"{folder} holds other files. Name a new folder with --out.")
        (folder / _MARKER).touch()
    except OSError as error:
        raise MatchlakeError(f"Cannot write to {folder}: {error.strerror}.") from None
    records, truth = folder / "customers.csv", folder / "truth.csv"
    invented = generate_customers(count)
    invented.drop(columns=["entity_id", "household_id"]).to_csv(records, index=False)
    invented[["record_id", "entity_id"]].to_csv(truth, index=False)
    display.say(f"Wrote {count:,} invented customers to {records}; {truth} says who is who.")
    return str(records), str(truth)


def _show_cluster(store: "matching.Store", customers: str) -> None:
    import pandas as pd

    keys = store.table("match_keys").where("cluster_size <= 5").toPandas()
    key = keys.sort_values(["cluster_size", "record_id"]).match_key.iloc[-1]
    records = pd.read_csv(customers, dtype=str, keep_default_na=False)[list(_SHOWN)]
    members = records[records.record_id.isin(keys.record_id[keys.match_key == key])]
    golden = store.table("golden_records")
    merged = golden.where(golden.match_key == key).select(*_SHOWN[1:]).head(1)[0]
    display.show_table(_SHOWN, [*members.itertuples(index=False), ("golden", *merged)])


def _line(*arguments: object) -> str:
    return shlex.join(["matchlake", *map(str, arguments)])


def _announce(*arguments: object) -> None:
    display.say(f"\n$ {_line(*arguments)}", "bold cyan")
