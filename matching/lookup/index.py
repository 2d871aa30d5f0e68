"""One run's index for lookups: a folder of tables in Arrow files. `building` writes them."""

from collections import defaultdict
from pathlib import Path

from matching.fields.spec import Field
from matching.lookup.mapped_tables import MappedTable
from matching.lookup.refusals import Refusals
from matching.lookup.served_policy import ServedPolicy
from matching.store.run_rows import Run


class LookupIndex:
    """A record is known by its row in `values`, and a cluster by its row in `golden`.

    values       the record key and the standard values, in the order of the keys
    places       for each of those rows: cluster, component, and the run that its key was born in
    golden       the golden records, in the order of their match keys
    groupings    for each of those rows, its key in each grouping, if the run has any
    redirects    retired_key and match_key, in the order of the first
    decisions    left, right and action: the pairs that stewards hold together or apart

    The others are sorted by `key`:

    members      cluster: row
    components   component: row
    links        component: left, right, rule, score and action of the scored links that can join
    windows      for each pass, a window key's digest: row; in a large window, neighbours in order
    counts       for each frequency, a value's or a term's digest: the records that hold it
    holders      for each field, the digest of a key to search by: row
    """

    def __init__(self, store: Path, folder: Path, run: Run, served: ServedPolicy) -> None:
        self.store, self.folder, self.run, self.served = store, folder, run, served
        self.values = MappedTable(folder, "values")
        self.places = MappedTable(folder, "places")
        self.golden = MappedTable(folder, "golden")
        self.groupings = MappedTable(folder, "groupings") if run.groupings else None
        self.refusals = Refusals(served, self.golden.rows.schema)
        self.redirects = MappedTable(folder, "redirects")
        self.members = MappedTable(folder, "members")
        self.components = MappedTable(folder, "components")
        self.links = MappedTable(folder, "links")
        passes = range(len(served.matching.pass_names))
        self.windows = [MappedTable(folder, f"windows_{position}") for position in passes]
        self.counts = [MappedTable(folder, f"counts_{n}") for n in range(len(served.frequencies))]
        fields = range(len(served.search_fields))
        self.postings = [*self.windows, *(MappedTable(folder, f"holders_{n}") for n in fields)]
        self.decisions: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for pair in MappedTable(folder, "decisions").rows.to_pylist():
            self.decisions[pair["left"]].append((pair["right"], pair["action"]))
            self.decisions[pair["right"]].append((pair["left"], pair["action"]))
        sums = MappedTable(folder, "count_sums")
        pairs = zip(sums.numbers("total"), sums.numbers("squares"), strict=True)
        self.count_sums = dict(zip(served.frequencies, pairs, strict=True))

    def kind_of(self, spec: Field) -> int:
        """The position of a field's holders among the `postings`."""
        return len(self.windows) + [one.name for one in self.served.search_fields].index(spec.name)
