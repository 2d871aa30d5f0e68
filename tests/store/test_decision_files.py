import pytest

import matching
from tests.stores import COLUMNS, command, contacts, frame_of, read


@pytest.mark.parametrize(
    "text",
    [
        'left_id,right_id\n" 7",8\n7, 9\n',
        'left_source,left_id,right_id\ndefault," 7",8 \n default,7,9\n',
    ],
)
@pytest.mark.long
def test_spaces_are_part_of_an_id_only_where_a_record_has_them(spark, tmp_path, text):
    store, file = tmp_path / "store", tmp_path / "merges.csv"
    rows = [[record_id, None, None, None] for record_id in (" 7", "7", "8", "9")]
    matching.run(contacts(), frame_of(spark, rows, COLUMNS), store)
    file.write_text(text)
    assert command("merge", store, "--file", file) == 0
    pairs = {(row["left_id"], row["right_id"]) for row in read(store, "decisions")}
    assert pairs == {(" 7", "8"), ("7", "9")}
    assert command("erase", store, " 8") == 2
