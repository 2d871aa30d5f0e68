"""`init` finds which columns of unlike sources hold the same thing."""

import numpy as np
import pandas as pd
import pytest

import matching
from matching.demo.customers import generate_customers
from matching.demo.systems import deal_to_systems
from matching.errors import MatchlakeError
from matching.learning.mapping.own_columns import OwnColumn, SourceSample
from matching.learning.mapping.proposal import propose
from matching.learning.stage import sources as stage
from matching.sources.inputs import read_inputs
from tests.stores import command

CUSTOMERS = generate_customers(900)
SYSTEMS = deal_to_systems(CUSTOMERS)
IDS = {name: table.columns[0] for name, table in SYSTEMS.items()}
MAPPED = {
    "crm": [
        ["first_name", "last_name"],
        "first_name",
        "last_name",
        ["street", "city", "zip"],
        "birth_date",
        "phone",
        "email",
        "ssn",
    ],
    "shop": ["full_name", "ship_to", "birthday", "mobile", "login"],
    "billing": ["HOLDER", ["BILL_STREET", "BILL_TOWN", "BILL_ZIP"], "TEL", "TAX_ID"],
}


def proposed(**tables):
    """The first column of each table is its id."""
    samples = {}
    for name, table in tables.items():
        first = table.columns[0]
        columns = [OwnColumn(name, one, table[one], is_id=one == first) for one in table]
        samples[name] = SourceSample(first, len(table), columns)
    return propose(samples)


def recipes(proposal, source):
    found = proposal.sources[source]["columns"].items()
    return {name: own.get("join", own) if isinstance(own, dict) else own for name, own in found}


def shared_by(proposal, *sources):
    """The sources' recipes for each column that they all have."""
    first, *others = (recipes(proposal, source) for source in sources)
    names = [name for name in first if all(name in other for other in others)]
    return [tuple(own[name] for own in (first, *others)) for name in names]


def parts(count, seed=0):
    """A catalogue: nothing in it is a person's."""
    rng = np.random.default_rng(seed)
    words = ["".join(rng.choice(list("abcdefghiklmnoprstu"), 6)) for _ in range(400)]
    return pd.DataFrame(
        {
            "sku": [f"S{number}" for number in range(count)],
            "maker": rng.choice(words[:30], count),
            "model": [f"{rng.choice(words)} {rng.choice(words)}" for _ in range(count)],
            "code": rng.integers(10**7, 10**8, count).astype(str),
            "stock": rng.integers(0, 900, count).astype(str),
        }
    )


def test_names_addresses_and_times_are_mapped():
    proposal = proposed(**SYSTEMS)
    assert {name: list(recipes(proposal, name).values()) for name in SYSTEMS} == MAPPED
    assert list(recipes(proposal, "shop")) == ["name", "address", "birth_date", "phone", "email"]
    times = [source["updated_at"] for source in proposal.sources.values()]
    assert times == ["modified_at", "last_seen", "LAST_INVOICE"]
    assert not any(note.startswith("Warning") for note in proposal.notes)


def test_headers_and_the_order_of_columns_do_not_matter():
    rng, tables, headers = np.random.default_rng(1), {}, {}
    for name, table in SYSTEMS.items():
        order = [table.columns[0], *rng.permutation(table.columns[1:])]
        headers[name] = {f"col_{number}": header for number, header in enumerate(order)}
        tables[name] = table[order].set_axis(headers[name], axis=1)
    proposal = proposed(**tables)
    for name, own in headers.items():
        found = [
            [own[part] for part in one] if isinstance(one, list) else own[one]
            for one in recipes(proposal, name).values()
        ]
        assert all(recipe in found for recipe in MAPPED[name])
    assert len(shared_by(proposal, *SYSTEMS)) == 3


def test_two_phones_stand_beside_one():
    crm = SYSTEMS["crm"]
    in_turn = np.arange(len(crm)) % 2 == 0
    split = crm.drop(columns="phone").assign(
        a_line=crm.phone.where(in_turn, ""),
        b_line=crm.phone.where(~in_turn, ""),
        fax=crm.phone[::-1].values,
    )
    proposal = proposed(crm=split, billing=SYSTEMS["billing"])
    assert ({"from": "array(a_line, b_line)"}, "TEL") in shared_by(proposal, "crm", "billing")
    assert "Not mapped" in proposal.notes[1] and "fax (crm)" in proposal.notes[1]


def test_columns_of_refusals_stay_apart_and_are_named():
    crm, billing = SYSTEMS["crm"].assign(do_not_call="N"), SYSTEMS["billing"].assign(DNC="1")
    notes = proposed(crm=crm, billing=billing).notes
    assert any("honour each of: do_not_call (crm), DNC (billing)." in note for note in notes)


def test_sources_with_nobody_in_common_are_mapped_by_their_looks_with_a_warning():
    strangers = deal_to_systems(generate_customers(900, seed=5, start=10**6))["shop"]
    proposal = proposed(crm=SYSTEMS["crm"].head(150), shop=strangers.head(150))
    found = shared_by(proposal, "crm", "shop")
    assert {("phone", "mobile"), ("email", "login")} <= {
        one for one in found if isinstance(one[0], str)
    }
    assert (["first_name", "last_name"], "full_name") in found
    assert "too few records" in proposal.notes[-1]


def test_any_kind_of_column_is_mapped_and_no_other():
    ours = parts(300)
    theirs = pd.DataFrame(
        {
            "item": [f"S{number}" for number in range(300)][::-1],
            "label": (ours.maker + " " + ours.model).str.upper(),
            "barcode": "00" + ours.code.str[:4] + "-" + ours.code.str[4:],
            "their_sku": ours.sku,
            "weight": parts(300, seed=1).stock,
        }
    )
    assert shared_by(proposed(ours=ours, theirs=theirs), "ours", "theirs") == [
        ("sku", "their_sku"),
        (["maker", "model"], "label"),
        ("code", "barcode"),
    ]


@pytest.mark.parametrize("their_seed", [0, 1], ids=["lookalikes", "strangers"])
def test_a_code_is_the_same_with_and_without_its_spaces(their_seed):
    ours = parts(200)
    bays = "ls" + ours.code.str[:2] + " " + ours.code.str[2] + ours.maker.str[:2]
    theirs = parts(200, their_seed).assign(at=bays.str.replace(" ", ""))
    proposal = proposed(ours=ours.assign(bay=bays), theirs=theirs)
    assert ("bay", "at") in shared_by(proposal, "ours", "theirs")


def test_amounts_that_are_close_are_mapped_and_no_others():
    rng = np.random.default_rng(2)
    ours, prices = parts(200), rng.uniform(10, 400, 200)

    def shop(header, sign, seed):
        asked = [f"{sign}{price:.2f}" for price in prices * rng.uniform(0.9, 1.1, 200)]
        return ours[["sku", "model", "code"]].assign(
            **{header: asked, f"count{seed}": parts(200, seed).stock}
        )

    proposal = proposed(a=shop("price", "", 1), b=shop("Ours", "£", 2), c=shop("cost", "", 3))
    assert [list(recipes(proposal, name).values()) for name in "abc"] == [
        ["model", "code", "price"],
        ["model", "code", "Ours"],
        ["model", "code", "cost"],
    ]


def test_a_second_address_line_is_joined_to_the_first():
    crm = SYSTEMS["crm"]
    lines = crm.street.str.extract(r"(?i)(.*?)( (?:apt |#)\d+)?$").fillna("")
    spelled_out = crm.drop(columns="street").assign(one=lines[0] + " North", two=lines[1])
    found = shared_by(proposed(crm=spelled_out, billing=SYSTEMS["billing"]), "crm", "billing")
    assert (["one", "two"], "BILL_STREET") in found


def test_parts_beside_their_whole_are_no_further_evidence():
    crm = SYSTEMS["crm"]
    proposal = proposed(
        crm=crm.assign(shown=crm.first_name + " " + crm.last_name), shop=SYSTEMS["shop"]
    )
    assert recipes(proposal, "crm")["name"] == "shown"
    assert set(proposal.left_out) == {"first_name", "last_name", "updated_at"}


def test_a_header_that_means_two_things_is_set_apart():
    crm = SYSTEMS["crm"].assign(name=parts(len(SYSTEMS["crm"])).code.values)
    proposal = proposed(crm=crm, shop=SYSTEMS["shop"].rename(columns={"full_name": "name"}))
    assert recipes(proposal, "crm")["name"] == ["first_name", "last_name"]
    assert recipes(proposal, "crm")["crm_name"] == "name"


def test_sources_that_share_too_little_get_a_warning():
    towns = SYSTEMS["billing"][["ACCT_NO", "BILL_TOWN", "TEL"]]
    proposal = proposed(crm=SYSTEMS["crm"].drop(columns="phone"), billing=towns)
    assert '"crm" and "billing" share too little' in proposal.notes[-1]
    assert "only city" in proposal.notes[-1]


def test_sources_with_the_same_columns_need_no_mapping():
    crm = SYSTEMS["crm"]
    assert not proposed(old=crm[:200], new=crm[200:]).sources
    assert not proposed(old=crm[:200], new=crm[200:].drop(columns="ssn")).sources


def test_a_column_of_deletion_marks_is_named():
    proposal = proposed(crm=SYSTEMS["crm"], shop=SYSTEMS["shop"].assign(is_deleted="no"))
    assert [source.get("deleted") for source in proposal.sources.values()] == [None, "is_deleted"]


def test_large_sources_are_sampled_with_their_partners(spark, monkeypatch):
    monkeypatch.setattr(stage, "ROWS_OF_A_SOURCE", 20)
    ours = parts(1500)
    theirs = ours.set_axis(["id", "a", "b", "c", "d"], axis=1).assign(d=parts(1500, 1).stock)
    inputs = read_inputs(spark, {"ours": ours, "theirs": theirs})
    records, _, proposal = stage.common_records(inputs, {"ours": "sku", "theirs": "id"}, None)
    assert shared_by(proposal, "ours", "theirs") == [("maker", "a"), ("model", "b"), ("code", "c")]
    assert records.where("code IS NOT NULL").count() == 3000


def test_init_writes_the_mapping_and_says_so(spark, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    SYSTEMS["crm"].to_csv("crm.csv", index=False)
    SYSTEMS["shop"].to_csv("shop.csv", index=False)
    inputs = ["--input", "crm=crm.csv", "--input", "shop=shop.csv"]
    options = [
        "--id",
        "contact_id",
        "--id",
        "shop=user_id",
        "--exclude",
        "ssn",
        "--type",
        "login=email",
    ]
    assert command("init", *inputs, *options, "--out", "policy.yaml") == 0
    assert "Mapped to common columns: name (crm, shop)" in capsys.readouterr().out
    settings = matching.load_policy("policy.yaml").settings
    assert [source.id for source in settings.sources.values()] == ["contact_id", "user_id"]
    assert {"name", "email"} <= settings.fields.keys() and "ssn" not in settings.fields
    assert settings.golden.pick[0].by == "latest"


@pytest.mark.parametrize(
    ("ids", "message"),
    [
        ({"crm": "contact_id"}, "Name it with --id shop=COLUMN"),
        (IDS | {"shops": "user_id"}, "no input has that name"),
        ({"crm": "contact_id", "shop": "userid"}, 'Did you mean "user_id"'),
        ("contact_id", "an id of its own: --id shop=COLUMN"),
    ],
)
def test_ids_that_do_not_fit_are_refused(spark, ids, message):
    with pytest.raises(MatchlakeError, match=message):
        matching.init({name: SYSTEMS[name][:5] for name in ("crm", "shop")}, id=ids, spark=spark)


def test_titles_of_common_words_and_a_code_that_is_spelled_two_ways_show_their_rows():
    rng, count = np.random.default_rng(0), 300
    kinds = [rng.choice([f"{stem}{end}" for end in "aeiouy"], count) for stem in ("mak", "dril")]
    letters = rng.choice([one + other for one in "bdgkm" for other in "rstx"], count)
    products = list(zip(*kinds, letters, rng.integers(10, 99, count) * 10, strict=True))
    prices, ids = rng.uniform(15, 400, count), np.arange(count).astype(str)
    a = {"id": ids, "title": ["{} {} {}-{}".format(*one) for one in products], "price": prices}
    b = {"id": ids, "name": ["{1} by {0} {2}{3}".format(*one) for one in products]}
    b["cost"] = prices * rng.uniform(0.9, 1.1, count)
    proposal = proposed(
        a=pd.DataFrame(a).round(2).astype(str), b=pd.DataFrame(b).round(2).astype(str)
    )
    assert not any(note.startswith("Warning") for note in proposal.notes)
    assert shared_by(proposal, "a", "b") == [("title", "name"), ("price", "cost")]


def test_columns_of_consent_are_not_mapped_to_each_other():
    crm, shop = SYSTEMS["crm"], SYSTEMS["shop"]
    answers = [["yes", "no"][n % 2] for n in range(max(len(crm), len(shop)))]
    proposal = proposed(
        crm=crm.assign(no_marketing=answers[: len(crm)]),
        shop=shop.assign(marketing=answers[: len(shop)]),
    )
    assert "marketing" not in str(proposal.sources)
