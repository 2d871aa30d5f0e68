"""The small stores that the releases wrote, and the script that wrote them.

With the release's code on the path, and from outside the checkout:

    PYTHONPATH=RELEASE python CHECKOUT/tests/promises/release_store.py COMMIT

It uses only the public interface, and names nothing of the machine that it runs on.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

import pandas as pd

import matching

RECORDED = Path(__file__).parent / "release"
# By their commits, oldest first.
RELEASES = ["a2ef418", "aeecb27"]

TABLES = [
    "match_keys",
    "golden_records",
    "links",
    "final_links",
    "key_events",
    "redirects",
    "runs",
    "decisions",
    "policies",
]
OUTPUTS = [
    "clusters",
    "best_match_clusters",
    "overlapping_clusters",
    "matched_pairs",
    "review",
    "survivors",
    "pass_through",
    "lineage",
]

POLICY = """\
version: 1
record: {id: id, updated_at: updated, deleted: gone}
fields:
  first: given_name
  last: surname
  street: street
  phone: phone
  born: date
rules:
  household:
    scoring: points
    compare:
      - {field: last, using: jaro_winkler, floor: 0.9, weight: 2}
      - {field: street, weight: 3}
      - {field: phone, weight: 3}
    thresholds: [{at: 4.5, action: merge}, {at: 3, action: notify}]
  person:
    compare:
      - {field: first, using: synonym, weight: 60}
      - {field: born, weight: 40}
    thresholds: [{at: 90, action: merge}]
passes:
  street: {window: [street], rules: [household]}
  phone: {window: [phone], rules: [household]}
final:
  rules: [person]
golden:
  pick: [latest]
"""

COLUMNS = ["id", "first", "last", "street", "phone", "born", "updated"]
FIRST_NIGHT = {
    "crm": [
        "1|Robert|Lee|5 Elm Road|(617) 482-1101|1970-03-14|2024-01-01",
        "2|Ann|Lee|5 Elm Rd||1972-08-30|2024-01-02",
        "3|Zoë|Müller|18 Oak Avenue|617-482-1102|1988-11-23|2024-01-03",
        "4|Omar|Haddad|7 Mill Lane|617-482-1103|1965-05-19|2024-01-04",
        "5|Priya|Nair|22 Harbor Street|617-482-1104|1991-02-17|2024-01-05",
        "6|Chen|Wu|40 Birch Court|617-482-1105|1983-07-21|2024-01-06",
        "7|Ines|Costa|3 Quarry Road|617-482-1106|1979-09-25|2024-01-07",
        "8|Lars|Berg|61 Lake Drive|617-482-1107|1958-12-13|2024-01-08",
    ],
    "web": [
        "w1|Bob|LEE|5 elm rd.|6174821101|1970-03-14|2024-02-01",
        "w2|Zoë|Müller|18 Oak Ave||1988-11-23|2024-02-02",
        "w3|Dana|Okafor|7 Mill Lane||1990-04-28|2024-02-03",
        "w4|Priya|Nair|9 Station Road|617-482-1108|1991-02-17|2024-02-04",
        "w5|Mei|Wu|40 Birch Ct||1985-01-15|2024-02-05",
        "w6|Tomas|Novak|3 Quarry Road||1975-06-16|2024-02-06",
    ],
}
# Lars Berg goes, Ann Lee gains a phone, and Omar Haddad comes again.
SECOND_NIGHT = {
    "crm": [
        FIRST_NIGHT["crm"][0],
        "2|Ann|Lee|5 Elm Rd|617-482-1109|1972-08-30|2024-03-01",
        *FIRST_NIGHT["crm"][2:7],
    ],
    "web": [*FIRST_NIGHT["web"], "w7|Omar|Haddad|2 New Street|617-482-1103|1965-05-19|2024-03-02"],
}


def frames(spark, night):
    schema = ", ".join(f"{name} string" for name in COLUMNS)
    tables = {
        source: pd.DataFrame([[cell or None for cell in row.split("|")] for row in rows])
        for source, rows in night.items()
    }
    return {source: spark.createDataFrame(table, schema) for source, table in tables.items()}


def contents_of(frame):
    """Each column's type, and the rows as JSON has them. Times depend on the reader's zone."""
    timeless = [name for name, kind in frame.dtypes if kind != "timestamp"]
    rows = [row.asDict(recursive=True) for row in frame.select(*timeless).collect()]
    return {"columns": dict(frame.dtypes), "rows": json.loads(json.dumps(rows, default=str))}


def write(folder):
    store = matching.open_store(folder)
    policy = matching.parse_policy(POLICY, folder="/")
    matching.run(policy, frames(store.spark, FIRST_NIGHT), folder)
    store.publish(policy, by="steward")
    store.merge("5", "w4", by="steward", why="she moved")
    store.unmerge("6", "w5", by="steward", why="two flats")
    store.undo(store.reject("7", "w6", by="steward"), by="steward", why="not sure after all")
    store.reject("4", "w3", by="steward", why="a lodger")
    store.override("7", {"phone": "617-482-1199"}, by="steward", why="she rang")
    matching.run(None, frames(store.spark, SECOND_NIGHT), folder)
    return store


def public_contents(store):
    frames = {name: store.table(name) for name in TABLES + OUTPUTS}
    frames["best_match"] = store.table("best_match", master="crm")
    frames["match_keys of run 1"] = store.table("match_keys", 1)
    return {name: contents_of(frame) for name, frame in frames.items()}


def unpack(release, folder):
    shutil.unpack_archive(RECORDED / f"{release}.zip", folder)
    return folder


def main(release):
    with tempfile.TemporaryDirectory() as folder:
        contents = public_contents(write(folder))
        shutil.make_archive(str(RECORDED / release), "zip", folder)
    (RECORDED / f"{release}.json").write_text(json.dumps(contents) + "\n")


if __name__ == "__main__":
    main(sys.argv[1])
