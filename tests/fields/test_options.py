"""Locales of a user's own, regions, dates in the past, umlauts and transliteration."""

import pickle
import random

import phonenumbers
import pyarrow as pa
import pytest

import matching
from matching.columns import VALUE_SEPARATOR, value_column
from matching.errors import PolicyError
from matching.fields import phones, standardizing
from matching.fields.standardizing import this_year
from matching.pipeline.in_memory import prepare_records
from matching.policy import plan
from matching.policy.loading import policy_from_json
from tests.conftest import IS_ALL_ON_SPARK
from tests.trials import points_rule, policy_of, score_of, table_of

ITALIAN = "titles: sig.ra, geom\nstreet_types:\n  piazza: p.za, p.zza\nletters: {aa: å}\n"
RULES = {"rule": points_rule({"field": "f", "weight": 1})}


def standard(field, texts, policy=None, **columns):
    fields = {"f": field} | dict.fromkeys(columns, "country")
    _, records = prepare_records(policy or policy_of(fields, RULES), table_of(f=texts, **columns))
    return records[value_column("f")].to_pylist()


def with_locale(folder, text, field):
    (folder / "own.yaml").write_text(text, encoding="utf-8")
    return policy_of({"f": field}, RULES, folder=folder, locales=["own.yaml"])


@pytest.mark.parametrize(
    ("field", "written", "without", "expected"),
    [
        ("name", "Geom Ugo Neri", "geom ugo neri", "ugo neri"),
        ("name", "Sig.ra Ada Neri", "ra ada neri", "ada neri"),
        ("street", "P.zza Verdi 3", "p zza verdi 3", "piazza verdi 3"),
        ({"type": "surname", "umlauts": True}, "Ås", "as", f"as{VALUE_SEPARATOR}aas"),
    ],
)
def test_a_locale_travels_with_its_policy(tmp_path, field, written, without, expected):
    stored = with_locale(tmp_path, ITALIAN, field).to_json()
    (tmp_path / "own.yaml").unlink()
    assert standard(field, [written], policy_from_json(stored)) == [expected]
    assert standard(field, [written]) == [without]


def test_a_changed_locale_prepares_records_again(tmp_path):
    one, other = (with_locale(tmp_path, f"titles: {word}", "name") for word in ("geom", "rag"))
    assert one.plan().preparation_fingerprint != other.plan().preparation_fingerprint
    assert pickle.loads(pickle.dumps(one.plan().preparation)).fields[0].locales == ("titles: geom",)


def test_a_run_uses_the_locale(spark, tmp_path):
    policy = with_locale(tmp_path, ITALIAN, "name")
    (tmp_path / "own.yaml").unlink()
    records = table_of(f=["Geom Ugo Neri", "Neri, Ugo"]).to_pandas()
    matching.run(policy, spark.createDataFrame(records), tmp_path / "store")
    (link,) = matching.open_store(tmp_path / "store", spark).table("links").collect()
    assert link["score"] == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("titels: sig", 'unknown section "titels".*titles'),
        ("titles: [sig", "not valid YAML"),
        ("- sig", "must hold sections"),
        ("titles: {sig: {a: b}}", "must list words"),
        ("letters: {aa: åå}", "single letters"),
    ],
)
def test_a_faulty_locale_is_refused(tmp_path, text, message):
    with pytest.raises(PolicyError, match=message):
        with_locale(tmp_path, text, "name")


@pytest.mark.parametrize(
    ("field", "sections", "message"),
    [
        ({"type": "phone", "region_from": "everyone"}, {}, "of the type `country`"),
        ({"type": "email", "umlauts": True}, {}, "`umlauts` is for"),
        ({"type": "text", "past": True}, {}, "`past` is for date"),
        ({"umlauts": True}, {"guards": {"no_conflict": ["f"]}}, "two values"),
        ("name", {"locales": ["lost.yaml"]}, "cannot be read"),
    ],
)
def test_a_misplaced_option_is_refused(field, sections, message):
    with pytest.raises(PolicyError, match=message):
        policy_of({"f": field}, RULES, **sections)


def test_a_date_in_the_past():
    year = this_year()
    texts = [
        f"3/14/{(year + 1) % 100}",
        f"14-Mar-{(year + 1) % 100}",
        f"3/14/{year + 1}",
        "3/14/99",
    ]
    expected = [f"{year - 99}-03-14", f"{year - 99}-03-14", None, "1999-03-14"]
    assert standard({"type": "date", "past": True}, texts) == expected


@pytest.mark.skipif(IS_ALL_ON_SPARK, reason="Spark's workers keep the real year")
def test_a_new_year_links_the_dates_that_it_changes(spark, tmp_path, monkeypatch):
    policy = policy_of({"f": {"type": "date", "order": "mdy", "past": True}}, RULES)
    records = spark.createDataFrame(table_of(f=["3/14/30", "1930-03-14", "2030-03-14"]).to_pandas())
    ids = [row[0] for row in records.select(policy.settings.record.id).collect()]

    def links_in(year):
        for module in (standardizing, plan):
            monkeypatch.setattr(module, "this_year", lambda: year)
        matching.run(policy, records, tmp_path / "store")
        links = matching.open_store(tmp_path / "store", spark).table("links").collect()
        return [(link["left_id"], link["right_id"]) for link in links if link["score"] == 1]

    assert links_in(2029) == [(ids[0], ids[1])]
    assert links_in(2030) == [(ids[0], ids[2])]


def test_only_an_umlaut_gets_a_second_spelling():
    found = standard({"type": "given_name", "umlauts": True}, ["JÖRG", "Jo\u0308rg", "Michael", ""])
    assert found == [f"jorg{VALUE_SEPARATOR}joerg"] * 2 + ["michael", None]


def test_transliteration():
    texts = ["Наталья", "Παπαδόπουλος", "Zoë"]
    found = standard({"type": "surname", "transliterate": True}, texts)
    assert found == ["natalya", "papadopoulos", "zoe"]


def test_postal_codes_get_their_zeros_back_by_country():
    field = {"type": "postal_code", "region_from": "land", "region": "US"}
    texts = ["5055", "5055", "800", "5055-1234", "501.0", "LS6 2AB"]
    found = standard(field, texts, land=["AU", "", "AU", "US", "US", "GB"])
    assert found == ["5055", "05055", "0800", "050551234", "00501", "ls62ab"]


def test_a_synonym_has_the_parts_of_its_leader():
    field = {"type": "company", "synonyms": {"Acme Tools Inc": ["ATI"]}}
    policy = policy_of(
        {"f": field}, {"r": points_rule({"field": "f", "part": "name", "weight": 1})}
    )
    _, records = prepare_records(policy, table_of(f=["A.T.I."]))
    assert records[value_column("f", "name")].to_pylist() == ["acme tools"]


def test_the_shortcut_for_phones_agrees_with_the_library():
    choose = random.Random(0)
    for region in sorted(phonenumbers.SUPPORTED_REGIONS):
        code = phonenumbers.country_code_for_region(region)
        texts = [
            start + "".join(choose.choices("0123456789", k=choose.randint(8, 11)))
            for start in ("", "0", f"+{code} ")
            for _ in range(8)
        ]
        expected = [phones.international(text, region) for text in texts]
        assert phones.regional_phone(pa.array(texts), region).to_pylist() == expected, region


def test_the_zip_comparison_allows_for_a_lost_zero():
    rule = points_rule({"field": "f", "using": "zip", "weight": 10})
    scores = [
        score_of({"f": "postal_code"}, rule, f=["5055", other])
        for other in ("05055", "05055-1234", "50550")
    ]
    assert scores == [10, 8, 0]
