"""What happened to each key in a run, from where its records came and went."""

import numpy as np
import pandas as pd
import pyarrow as pa

CREATED, CHANGED, MERGED, SPLIT, RETIRED = "created", "changed", "merged", "split", "retired"

EVENTS = pa.schema([(name, pa.string()) for name in ("event", "match_key", "to_key")])


def events_of(flows: pa.Table) -> pa.Table:
    """In: all flows of some keys. Out: `EVENTS`.

    A flow is `members` records that a `key` had before the run (`outward`) and that now have the
    `other` key, or that it has now and that had the `other`. That is null for records which were
    deleted or added. `changed` says that one of the records did.
    """
    rows = flows.to_pandas()
    moved = rows["other"] != rows["key"]
    facts = rows.assign(
        existed=rows["outward"], lives=~rows["outward"], differs=rows["changed"] | moved
    )
    keys = facts.groupby("key")[["existed", "lives", "differs"]].any()

    departures = rows[rows["outward"] & moved & rows["other"].notna()]
    departures = departures.sort_values(["key", "members", "other"], ascending=[True, False, True])
    # A key that ends is merged into the one that took most of its records.
    is_successor = ~departures["key"].duplicated() & ~departures["key"].isin(
        keys.index[keys["lives"]]
    )
    successor = departures[is_successor].set_index("key")["other"].reindex(keys.index)
    event = np.select(
        [~keys["existed"], keys["lives"], successor.notna()], [CREATED, CHANGED, MERGED], RETIRED
    )
    own = pd.DataFrame(
        {"event": event, "match_key": keys.index, "to_key": successor.to_numpy(object)}
    )
    parts = departures[~is_successor]
    splits = pd.DataFrame({"event": SPLIT, "match_key": parts["key"], "to_key": parts["other"]})
    tables = (own[keys["differs"].to_numpy()], splits)
    return pa.concat_tables(
        pa.Table.from_pandas(one, EVENTS, preserve_index=False) for one in tables
    ).replace_schema_metadata()
