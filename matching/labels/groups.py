"""Groups of records that have something in common, and a known share of each group's pairs."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from matching.columns import RECORD, VALUE_SEPARATOR
from matching.fields.window_keys import KeyPart, window_keys
from matching.scoring.overlaps import expand_ranges

MEMBERS = pa.schema([(RECORD, pa.string()), ("group", pa.int64()), ("is_window", pa.bool_())])
PAIRS = pa.schema([("left", pa.string()), ("right", pa.string())])

# In scripts without spaces, each character counts as a word.
_UNSPACED = r"([\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}])"


def memberships(
    records: pa.Table, values: Sequence[str], windows: Sequence[Sequence[KeyPart]]
) -> pa.Table:
    """`MEMBERS`: a row for each word of a record's values, and for each of its windows."""
    columns = {name: records[name].combine_chunks() for name in records.column_names}
    found = [_hashed(_words(columns[name]), salt=0) for name in values]
    found += [_hashed(window_keys(parts, columns), salt) for salt, parts in enumerate(windows, 1)]
    members = pd.concat(found).drop_duplicates()
    keys = records[RECORD].take(members["row"].to_numpy())
    return pa.table([keys, members["group"], members["is_window"]], MEMBERS.names).cast(MEMBERS)


def thinned_pairs(members: pa.Table, seed: int) -> pa.Table:
    """In: whole groups of the record key, `group` and `rate`. Out: `PAIRS`.

    A group's pairs are numbered, and taken at even steps from a random start. So each has
    exactly the chance `rate`, and those that are not taken cost nothing.
    """
    if not len(members):
        return PAIRS.empty_table()
    members = members.append_column("lot", pa.array(lots(_hashes(members[RECORD]), seed)))
    members = members.sort_by([(name, "ascending") for name in ("group", "lot", RECORD)])
    groups = _hashes(members["group"])
    starts = np.flatnonzero(np.r_[True, groups[1:] != groups[:-1]])
    sizes = np.diff(np.r_[starts, len(members)])
    rates, offsets = members["rate"].to_numpy()[starts], lots(groups[starts], seed)
    counts = np.ceil(sizes * (sizes - 1) // 2 * rates - offsets).astype(np.int64)
    group, step = expand_ranges(np.zeros_like(counts), counts)
    number = ((step + offsets[group]) / rates[group]).astype(np.int64)
    # Around a ring: each member with the next one, then each with the next but one, and so on.
    distance, first = np.divmod(number, sizes[group])
    second = (first + distance + 1) % sizes[group]
    ends = [members[RECORD].take(starts[group] + end) for end in (first, second)]
    return pa.table([pc.min_element_wise(*ends), pc.max_element_wise(*ends)], PAIRS.names)


def affordable_partners(sizes: np.ndarray, groups: np.ndarray, most_pairs: int) -> float:
    """How many partners each member of a group can have within the budget of pairs."""
    choices = np.geomspace(1e-9, sizes.max(initial=2), 1000)
    pairs = np.minimum(choices[:, None], sizes - 1) @ (sizes * groups / 2)
    return float(choices[pairs <= most_pairs].max(initial=choices[0]))


def lots(hashes: np.ndarray, seed: int) -> np.ndarray:
    """For each hash, a number between 0 and 1 that looks random and changes with the seed."""
    salt = pd.util.hash_array(np.array([str(seed)], object))
    return ((pd.util.hash_array(hashes ^ salt) >> np.uint64(12)) + 0.5) / 2**52


def _hashes(values: pa.Array | pa.ChunkedArray) -> np.ndarray:
    return pd.util.hash_array(values.to_numpy(zero_copy_only=False))


def _words(values: pa.Array) -> pa.Array:
    text = pc.replace_substring(pc.utf8_lower(values.cast(pa.string())), VALUE_SEPARATOR, " ")
    return pc.utf8_split_whitespace(pc.replace_substring_regex(text, _UNSPACED, r" \1 "))


def _hashed(keys: pa.Array, salt: int) -> pd.DataFrame:
    """Out: row, group, is_window. Each pass has its own salt, and words have none."""
    several = pa.types.is_list(keys.type)
    rows = pc.list_parent_indices(keys).to_numpy() if several else np.arange(len(keys))
    flat = (keys.flatten() if several else keys).cast(pa.string())
    is_filled = pc.not_equal(flat, "").fill_null(False)
    groups = (_hashes(flat.filter(is_filled)) + np.uint64(salt)).view(np.int64)
    kept = rows[is_filled.to_numpy(zero_copy_only=False)]
    return pd.DataFrame({"row": kept, "group": groups, "is_window": salt > 0})
