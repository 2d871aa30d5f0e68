"""Other people's files through the whole pipeline.

Every source holds the same people, and the rule needs every field to be equal. So one value
that is misread leaves its record alone, and the test names its source.
"""

import datetime as dt
import gzip
import json
from collections import defaultdict
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

import matching
from matching import MatchlakeError
from matching.sources.headers import MAX_COLUMNS
from matching.sources.text import MAX_LINE_LENGTH

HEADER = ["id", "last_name", "street", "zip", "dob", "paid"]
PEOPLE = [
    ("007", "Null", "1 Elm St", "01801", dt.date(1980, 2, 1), Decimal("1234.5")),
    ("008", "Müller", "2 Oak Ave, Apt 3", "00501", dt.date(1975, 12, 25), Decimal("19.99")),
    ("009", "None", '3 "Long" Rd', "94110", dt.date(2001, 3, 4), Decimal("1.234")),
    ("010", "NA", "4 Ash Ln", "10027", dt.date(1969, 7, 20), Decimal("1000")),
]
POLICY = """
version: 1
record: {id: id}
fields: {last_name: surname, street: street, zip: postal_code, dob: date, paid: decimal}
rules:
  same:
    scoring: points
    compare:
      - {field: last_name, weight: 1}
      - {field: street, weight: 1}
      - {field: zip, weight: 1}
      - {field: dob, weight: 1}
      - {field: paid, weight: 1}
    thresholds: [{at: 5, action: merge}]
passes: {zip: {window: [zip]}}
golden: {columns: {paid: {method: add}}}
"""


def people(dates="%Y-%m-%d"):
    rows = [[*row[:4], f"{row[4]:{dates}}", str(row[5])] for row in PEOPLE]
    return pd.DataFrame(rows, columns=HEADER)


def as_csv(frame=None, **options):
    return (people() if frame is None else frame).to_csv(index=False, **options)


def write_workbook(path):
    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yyyy"}) as workbook:
        workbook.add_worksheet("Notes").write(0, 0, "Read me")
        sheet = workbook.add_worksheet("People")
        for number, row in enumerate([["Customers"], [], HEADER, *PEOPLE]):
            sheet.write_row(number, 1, row)


def typed(**more):
    return pa.table(dict(zip(HEADER, map(list, zip(*PEOPLE, strict=True)), strict=True)) | more)


def run(spark, folder, files, *overrides, **options):
    """Each file is a source, named after it."""
    for name, content in files.items():
        if isinstance(content, pa.Table):
            pq.write_table(content, folder / name)
        elif callable(content):
            content(folder / name)
        else:
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    inputs = {name.split(".")[0]: folder / name for name in files}
    policy = matching.parse_policy(POLICY, overrides=overrides)
    matching.run(policy, inputs, folder / "store", spark=spark, **options)
    return matching.open_store(folder / "store", spark)


def assert_one_cluster_for_each_person(store, files):
    clusters = defaultdict(set)
    for row in store.table("match_keys").collect():
        clusters[row.match_key].add((row.record_id, row.source))
    sources = [name.split(".")[0] for name in files]
    expected = [[(person[0], source) for source in sorted(sources)] for person in PEOPLE]
    assert sorted(map(sorted, clusters.values())) == expected


def test_files_saved_in_many_ways_give_what_a_clean_one_does(spark, tmp_path):
    german = people("%d.%m.%Y").assign(paid=["1.234,50", "19,99", "1,234", "1.000"])
    broken = people("%d %b %Y").assign(street=people().street.str.replace(" ", "\r\n", n=1))
    untidy = people("%B %d, %Y").rename(columns=lambda name: f" {name.upper()} ")
    files = {
        "clean.csv": as_csv(),
        "windows.csv": "\ufeff" + as_csv(people("%m/%d/%Y"), lineterminator="\r\n") + ",,,,,\r\n",
        "german.csv": as_csv(german, sep=";").encode("cp1252"),
        "unicode.txt": as_csv(people("%d/%m/%y"), sep="\t").encode("utf-16"),
        "packed.psv.gz": gzip.compress(as_csv(people("%Y%m%d"), sep="|").encode()),
        "broken.csv": as_csv(broken),
        "titled.csv": "Customers\n\n" + as_csv(untidy.iloc[:, ::-1]).replace("\n", "\n\n"),
        "lines.jsonl": people("%Y-%m-%dT%H:%M:%S").to_json(orient="records", lines=True),
        "book.xlsx": write_workbook,
        "typed.parquet": typed(),
    }
    read = {"german.encoding": "cp1252", "unicode.encoding": "utf-16", "book.sheet": "People"}
    store = run(spark, tmp_path, files, read=read)
    assert_one_cluster_for_each_person(store, files)
    golden = store.table("golden_records").collect()
    assert sorted((row.last_name, row.zip, Decimal(row.paid)) for row in golden) == sorted(
        (name, postal, paid * len(files)) for _, name, _, postal, _, paid in PEOPLE
    )


def test_a_date_that_could_be_day_first_is_never_guessed(spark, tmp_path):
    files = {"clean.csv": as_csv(people()[::2]), "vague.csv": as_csv(people("%d/%m/%Y")[::2])}
    with pytest.raises(
        MatchlakeError, match=r'"dob" in source "vague" can be read in two ways.*dmy'
    ):
        run(spark, tmp_path, files, "fields.paid={type: decimal, decimal_mark: .}")
    assert not (tmp_path / "store").exists()
    settled = (
        "fields.paid={type: decimal, decimal_mark: .}",
        "fields.dob={type: date, order: dmy}",
    )
    store = run(spark, tmp_path, files, *settled)
    assert [row.cluster_size for row in store.table("match_keys").collect()] == [2] * 4


def test_a_source_that_mixes_day_first_and_month_first_is_refused(spark, tmp_path):
    mixed = people().assign(dob=["01/02/1980", "25/12/1975", "03/04/2001", "07/20/1969"])
    with pytest.raises(MatchlakeError, match=r"mixes two spellings.*order: dmy"):
        run(spark, tmp_path, {"mixed.csv": as_csv(mixed)})


ODD_NAMES = {
    "id": "Record No.",
    "last_name": "Nom (né), `légal`",
    "street": "address.line",
    "zip": "select",
    "dob": "match_key",
    "paid": "score",
}
OUR_NAMES = [
    "source",
    "cluster_size",
    "record_id",
    "left",
    "right",
    "pass",
    "tags",
    "count",
    "a=b;",
]


def test_any_name_can_be_a_columns_name(spark, tmp_path):
    frame = people().rename(columns=ODD_NAMES).assign(**{name: f"my {name}" for name in OUR_NAMES})
    kinds = {"last_name": "surname", "street": "street", "zip": "postal_code", "dob": "date"}
    overrides = [
        f"record.id={ODD_NAMES['id']}",
        "golden={pick: [{longest: address.line}], columns: {score: {method: add}}}",
        *(
            f"fields.{name}={json.dumps({'type': kind, 'column': ODD_NAMES[name]})}"
            for name, kind in (kinds | {"paid": "decimal"}).items()
        ),
    ]
    run(spark, tmp_path, {"one.csv": as_csv(frame)}, *overrides)
    # A copy under another name looks like a renamed source.
    store = run(spark, tmp_path, {"two.csv": as_csv(frame)}, *overrides, changes=True, accept=True)
    assert_one_cluster_for_each_person(store, ["one", "two"])

    golden = store.table("golden_records").collect()
    assert sorted(row["input_match_key"] for row in golden) == sorted(people().dob)
    assert sorted(row[ODD_NAMES["last_name"]] for row in golden) == sorted(people().last_name)
    assert sorted(Decimal(row["score"]) for row in golden) == sorted(2 * row[5] for row in PEOPLE)
    for view in ("clusters", "matched_pairs", "survivors", "pass_through"):
        store.export(view, tmp_path / f"{view}.csv")
        header, first, *_ = pd.read_csv(tmp_path / f"{view}.csv", header=None).to_numpy().tolist()
        assert len(set(header)) == len(header), view
        assert {f"my {name}" for name in OUR_NAMES} <= set(first), view


def test_nested_columns_and_sources_that_differ_in_names_and_types(spark, tmp_path):
    nested = [
        {
            "id": key,
            "name": {"family name": name},
            "street": ["9 Old Way " + key, street],
            "zip": postal,
            "dob": f"{dob}",
            "paid": float(paid),
        }
        for key, name, street, postal, dob, paid in PEOPLE
    ]
    at_noon = [dt.datetime.combine(row[4], dt.time(12)) for row in PEOPLE]
    other = typed(dob=at_noon, paid=[float(row[5]) for row in PEOPLE])
    visits = pa.array([[("2024", 3)]] * 4, pa.map_(pa.string(), pa.int64()))
    files = {
        "flat.csv": as_csv(),
        "nested.jsonl": "\n".join(map(json.dumps, nested)),
        "other.parquet": other.rename_columns(["ID", "surname", *HEADER[2:]]),
        "typed.parquet": typed(visits=visits, orders=[[{"sku": "a"}, {"sku": "b"}]] * 4),
    }
    surname = "{type: surname, from: 'coalesce(last_name, surname, name.`family name`)'}"
    kept = "{method: first_non_empty}"
    store = run(
        spark,
        tmp_path,
        files,
        f"fields.last_name={surname}",
        f"golden.columns={{name: {kept}, visits: {kept}, orders: {kept}}}",
    )
    assert_one_cluster_for_each_person(store, files)
    golden = store.table("golden_records").collect()
    assert sorted(row.name["family name"] for row in golden) == sorted(people().last_name)
    assert all(row.visits == {"2024": 3} and row.orders[1].sku == "b" for row in golden)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: as_csv().encode("cp1252"), r"bad.csv:3: this is not utf-8 .*encoding=cp1252"),
        (lambda: as_csv() + "011,Lee\n", r"bad.csv:6: the row has 2 values"),
        (lambda: as_csv() + "x" * MAX_LINE_LENGTH + ",,,,,", r"bad.csv:6: .* limit of 8,388,608"),
        (lambda: ",".join(f"c{n}" for n in range(MAX_COLUMNS + 1)), "the limit is 2,000"),
        (lambda: as_csv().replace("zip", "zipcode"), 'no column "zip". Did you mean "zipcode"'),
        (lambda: as_csv().replace("zip", "_ml_zip"), 'Rename "_ml_zip"'),
    ],
    ids=["encoding", "ragged", "long value", "many columns", "missing column", "reserved name"],
)
def test_a_refusal_names_the_cause_and_leaves_no_store(spark, tmp_path, content, message):
    with pytest.raises(MatchlakeError, match=message):
        run(spark, tmp_path, {"bad.csv": content()})
    assert not (tmp_path / "store").exists()
