import json
import re
import shutil

import pyarrow.parquet as pq
import pytest

import matching
from matching.engine.delta.log import DeltaLog
from matching.engine.delta.tables import DeltaTables
from matching.store.table_names import DERIVED_TABLES
from tests.promises.release_store import RELEASES, unpack
from tests.store.nights import FIRST, SECOND, THIRD_CHANGES
from tests.stores import (
    command,
    contacts,
    contents,
    events_in,
    files_of,
    groups,
    index_as_if_large,
    keys_in,
    people,
    read,
)


def third_night(spark, store):
    return matching.run(contacts(), people(spark, THIRD_CHANGES), store, changes=True)


def live_file(store, table):
    log = DeltaLog(store, table)
    return max(log.files(log.newest()), key=lambda path: path.stat().st_mtime)


def newest_commit(store, table):
    return max((store / table / "_delta_log").glob("*.json"))


def rewrite(path, content):
    path.write_bytes(content)
    path.with_name(f".{path.name}.crc").unlink(missing_ok=True)


def drop_lines(path, kind="add"):
    lines = path.read_bytes().splitlines(keepends=True)
    rewrite(path, b"".join(line for line in lines if kind not in json.loads(line)))


def cut_in_half(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def refusal(store, attempt):
    before = files_of(store)
    with pytest.raises(matching.MatchlakeError, match=r"is damaged: .* To recover") as refused:
        attempt()
    assert files_of(store) == before
    return str(refused.value)


@pytest.fixture
def release_store(tmp_path):
    return unpack(RELEASES[0], tmp_path / "release")


def newest_of_each_kind(store):
    """A kind is a folder, and a name without its numbers."""
    oldest_first = sorted(files_of(store), key=lambda path: path.stat().st_mtime_ns)
    kinds = {
        (path.parent, re.sub(r"part-[^.]*|\d+", "", path.name)): path.relative_to(store)
        for path in oldest_first
    }
    return sorted(kinds.values())


def harms(store):
    for path in newest_of_each_kind(store):
        yield path, lambda file: file.unlink()
        yield path, cut_in_half
        if path.suffix == ".json":
            yield path, lambda file: rewrite(file, b"")
            yield path, drop_lines
    for log in store.glob("*/_delta_log"):
        yield log.relative_to(store), shutil.rmtree
        yield log.parent.relative_to(store), shutil.rmtree


@pytest.mark.long
def test_no_lost_or_truncated_file_leads_to_a_wrong_result(spark, two_nights, store, tmp_path):
    third_night(spark, store)
    expected, refused, tried = contents(store), set(), 0
    for tried, (path, harm) in enumerate(harms(two_nights), 1):
        copy = shutil.copytree(two_nights, tmp_path / str(tried))
        harm(copy / path)
        before = files_of(copy)
        try:
            third_night(spark, copy)
        except matching.MatchlakeError as error:
            assert "To recover" in str(error), (path, harm)
            assert files_of(copy) == before, (path, harm)
            refused.add(path.parts[0])
        else:
            assert contents(copy) == expected, (path, harm)
            assert [len(read(copy, name)) for name in ("runs", "decisions", "policies")] == [
                3,
                1,
                1,
            ]
    tables = {folder.name for folder in two_nights.iterdir() if folder.is_dir()}
    assert refused >= tables - set(DERIVED_TABLES)
    assert tried > 50


@pytest.mark.parametrize(
    ("harm", "words"),
    [
        (lambda store: shutil.rmtree(store / "runs" / "_delta_log"), '"runs" or its log'),
        (lambda store: newest_commit(store, "runs").unlink(), "01.json is missing"),
        (lambda store: drop_lines(newest_commit(store, "runs")), "has lost lines"),
        (lambda store: drop_lines(newest_commit(store, "records")), "has lost lines"),
        (lambda store: drop_lines(newest_commit(store, "records"), "remove"), "run 2 left 14"),
        (lambda store: drop_lines(newest_commit(store, "key_events")), "has lost lines"),
        (lambda store: shutil.rmtree(store / "policies" / "_delta_log"), '"policies" is missing'),
        (lambda store: shutil.rmtree(store / "decisions"), "decision 1 is missing"),
        (lambda store: live_file(store, "golden_records").unlink(), "parquet is missing"),
        (lambda store: cut_in_half(live_file(store, "final_links")), "bytes in place of"),
    ],
)
def test_a_store_of_the_last_release_checks_itself(spark, release_store, harm, words):
    harm(release_store)
    assert words in refusal(release_store, lambda: matching.run(None, None, release_store))


def test_a_store_of_the_last_release_is_whole(spark, release_store):
    assert matching.open_store(release_store).verify().records == 14


def test_a_quiet_night_notices_and_a_rollback_recovers(engine, store, capsys):
    expected = contents(store)
    live_file(store, "merged_records").unlink()

    def night():
        return matching.run(contacts(), people(engine, SECOND), store)

    assert "go back to run 1" in refusal(store, night)
    assert command("verify", store) == 2
    assert "merged_records" in capsys.readouterr().err
    assert command("rollback", store, 1) == 0
    night()
    assert command("verify", store) == 0
    assert groups(keys_in(store)) == "a b | c d | e"
    assert len(read(store, "golden_records")) == len(expected["golden_records"])


@pytest.mark.parametrize("table", ["records", "key_events", "retired_keys"])
def test_a_rollback_does_without_what_is_damaged(spark, store, table):
    opened, last = matching.open_store(store), keys_in(store)
    first = dict(opened.table("match_keys", 1).select("record_id", "match_key").collect())
    cut_in_half(live_file(store, table))
    assert "Give the input since run 1 again" in opened.rollback(1).warnings[0]
    assert keys_in(store) == first
    assert {("split", last["d"], first["d"]), ("retired", last["e"], None)} <= events_in(store, 3)
    assert [row["retired_key"] for row in read(store, "redirects")] == [last["e"]]
    assert opened.verify().run_id == 3
    with pytest.raises(matching.MatchlakeError, match="Run 2 was damaged"):
        opened.table("match_keys", 2)


@pytest.mark.parametrize("harm", [cut_in_half, lambda file: shutil.rmtree(file.parent)])
def test_a_run_writes_a_damaged_public_table_again(spark, store, harm):
    expected, opened = contents(store), matching.open_store(store)
    harm(live_file(store, "golden_records"))
    assert opened.table("golden_records").count() == 3
    assert "matchlake run" in refusal(store, opened.verify)
    assert matching.run(None, None, store).kind == "repair"
    assert contents(store) == expected
    opened.verify()


def test_a_vacuum_gives_up_a_damaged_past(spark, store):
    live_file(store, "past_records_1").unlink()
    opened = matching.open_store(store)
    for attempt in (opened.verify, lambda: third_night(spark, store)):
        assert "--keep-days 0" in refusal(store, attempt)
    opened.vacuum(0)
    assert opened.verify().kind == "vacuum"


def test_a_backup_recovers_from_a_lost_log(spark, two_nights, store):
    shutil.rmtree(store / "runs" / "_delta_log")
    assert "rollback" not in refusal(store, lambda: third_night(spark, store))
    shutil.rmtree(store)
    shutil.copytree(two_nights, store)
    assert third_night(spark, store).records == 6


def test_a_compaction_that_lost_lines_does_not_lose_decisions(spark, store):
    opened = matching.open_store(store)
    opened.merge("a", "c")
    opened.vacuum()
    commits = store.glob("decisions/_delta_log/*.json")
    drop_lines(next(one for one in commits if b"OPTIMIZE" in one.read_bytes()))
    assert "has lost lines" in refusal(store, opened.verify)


def test_readers_are_told_too(spark, store):
    drop_lines(newest_commit(store, "merged_records"))
    opened = matching.open_store(store)
    refusal(store, lambda: opened.table("golden_records"))
    assert opened.table("match_keys").count() == 5


def test_recent_records_and_checkpoints_are_checked(spark, store, monkeypatch):
    from deltalake import DeltaTable

    index_as_if_large(monkeypatch)
    third_night(spark, store)
    DeltaTable(store / "links").create_checkpoint()
    opened = matching.open_store(store)
    assert opened.verify().records == 6
    cut_in_half(next(store.glob("links/_delta_log/*.checkpoint.parquet")))
    assert "checkpoint.parquet cannot be read" in refusal(store, opened.verify)
    next(store.glob("links/_delta_log/*.checkpoint.parquet")).unlink()
    live_file(store, "recent_records").unlink()
    assert "recent_records" in refusal(store, lambda: matching.run(None, None, store))


def flip(path, position):
    content = bytearray(path.read_bytes())
    content[position] ^= 1
    rewrite(path, content)


@pytest.mark.parametrize("table", ["records", "merged_records", "decisions", "runs"])
def test_a_flipped_bit_is_found(spark, store, table):
    path = live_file(store, table)
    flip(path, path.stat().st_size // 3)
    assert f"{path} has changed" in refusal(store, matching.open_store(store).verify)
    assert f"{path} has changed" in refusal(store, lambda: third_night(spark, store))


@pytest.mark.long
def test_under_a_uri_verify_reads_the_checksums_of_pages(jvm, uri_of, tmp_path):
    matching.run(contacts(), people(jvm, "a unrepeatable 1 -"), uri_of(tmp_path / "store"))
    (path,) = (
        one for one in tmp_path.glob("store/golden*/*.parquet") if b"unrep" in one.read_bytes()
    )
    flip(path, path.read_bytes().index(b"unrepeatable"))
    with pytest.raises(matching.MatchlakeError, match='"golden_records" cannot be read'):
        matching.open_store(uri_of(tmp_path / "store")).verify()


def test_verify_reads_what_a_night_does_not(engine, store):
    (store / ".records.checksums").unlink()  # As in a store of an earlier release.
    path = live_file(store, "records")
    column = pq.read_metadata(path).row_group(0).column(1)
    start = column.dictionary_page_offset or column.data_page_offset
    content = bytearray(path.read_bytes())
    content[start : start + 24] = b"\xff" * 24
    rewrite(path, content)
    assert '"records" cannot be read' in refusal(store, matching.open_store(store).verify)
    with pytest.raises(matching.MatchlakeError, match="matchlake verify"):
        third_night(engine, store)
    assert len(read(store, "runs")) == 2


def test_verify_compares_the_tables(spark, store):
    (store / ".match_keys.checksums").unlink()
    path = live_file(store, "match_keys")
    table, commit, size = (
        pq.read_table(path),
        newest_commit(store, "match_keys"),
        path.stat().st_size,
    )
    keys = [one if n else one[::-1] for n, one in enumerate(table["match_key"].to_pylist())]
    pq.write_table(table.set_column(2, table.field(2), [keys]), path)
    commit.write_text(commit.read_text().replace(f'"size":{size}', f'"size":{path.stat().st_size}'))
    assert "under another key: 1." in refusal(store, matching.open_store(store).verify)


@pytest.mark.long
def test_a_store_under_a_uri_checks_itself(jvm, uri_of, store, tmp_path):
    assert not DeltaTables(jvm, uri_of(store)).folder
    live_file(store, "merged_records").unlink()
    with pytest.raises(matching.MatchlakeError, match=r'"merged_records" cannot be read.*run 1'):
        matching.run(contacts(), people(jvm, SECOND), uri_of(store))
    shutil.rmtree(store / "runs" / "_delta_log")
    with pytest.raises(matching.MatchlakeError, match='"runs" or its log is missing'):
        matching.run(contacts(), people(jvm, FIRST), uri_of(store))
