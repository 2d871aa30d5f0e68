"""The keys under which a search finds standard values, for a lookup and for a whole list."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from matching.columns import shared_column, state_column, value_column
from matching.errors import MatchlakeError
from matching.fields.joins import Join, read_join
from matching.fields.shared_values import split_values
from matching.fields.spec import Field, State
from matching.fields.values import prepare_field
from matching.policy.golden import bare_column
from matching.policy.mapping import listed_columns, name_key
from matching.policy.model import CommonColumn
from matching.policy.readers import Reader

# A value of these types is enough to find a cluster, whatever else was given.
IDENTIFYING_TYPES = ("email", "phone", "identifier", "tax_id", "account")
# A number given as the home phone is also found as the mobile one.
_SOUGHT_BY_TYPE = ("email", "phone")
_WHOLE_NAMES = ("name", "full_name")
# No country's calling code begins with another's, so a number's first digits tell its length.
_WITH_CALLING_CODE = r"^(?:[17]|2[07]|3[0-469]|4[013-9]|5[1-8]|6[0-6]|8[1246]|9[0-58]|[1-9]\d\d)0*"
_MIN_NATIONAL_DIGITS = 7

Keys = tuple[np.ndarray, pa.Array]


@dataclass(frozen=True)
class Sought:
    """A value that is searched for: the given column `name`, or the `join` of several."""

    name: str
    spec: Field
    join: Join | None = None

    @property
    def columns(self) -> list[str]:
        return self.join.columns if self.join else [self.name]

    @property
    def is_identifying(self) -> bool:
        return self.spec.type in IDENTIFYING_TYPES

    def keys(self, column: Callable[[str], pa.Array]) -> tuple[Keys, np.ndarray]:
        """The keys to look under, each with its row; and which rows are not blank.

        `column` gives a column's texts, or lists of them.
        """
        texts = self.join.run(column) if self.join else column(self.name)
        readings = [prepare_field(spec, texts) for spec in _readings(self.spec)]
        rows, values = _together(
            [split_values(one[value_column(self.spec.name)]) for one in readings]
        )
        is_given = readings[0][state_column(self.spec.name)].to_numpy() != State.BLANK
        if self.spec.type != "phone":
            return (rows, _key_of(self.spec, values)), is_given
        bare, national = pc.utf8_ltrim(values, "0"), _national(values)
        with_zeros = (_prefixed("0", one) for one in (bare, national))
        spellings = (values, bare, national, *with_zeros, _prefixed("+", bare))
        return _together([(rows, one) for one in spellings]), is_given


def columns_read(reader: Reader) -> tuple[list[str], Join | None]:
    """A column, those of `array(a, b)`, or those of a join; none for other SQL."""
    if join := read_join(reader.expression):
        return join.columns, join
    listed = listed_columns(CommonColumn.model_validate({"from": reader.expression}))
    single = reader.column or bare_column(reader.expression or "")
    return listed or ([single] if single else []), None


def searchable(fields: Sequence[Field]) -> list[Field]:
    return [spec for spec in fields if not spec.name.startswith("@")]


def group_of(spec: Field) -> str:
    """A value is sought in all fields of its group."""
    return f"@{spec.type}" if spec.type in _SOUGHT_BY_TYPE else spec.name


def search_names(fields: Sequence[Field], readers: Mapping[str, Reader]) -> dict[str, Sought]:
    """By name key, what a given column is sought as: a field's column, or the field itself."""
    names = {spec.type: Sought(spec.type, spec) for spec in fields if spec.type in _SOUGHT_BY_TYPE}
    for spec in reversed(fields):
        columns, join = columns_read(readers[spec.name])
        names |= {name_key(name): Sought(spec.name, spec, join) for name in columns if join}
    names |= {name_key(spec.name): Sought(spec.name, spec) for spec in fields}
    for spec in reversed(fields):
        columns, join = columns_read(readers[spec.name])
        names |= {name_key(name): Sought(name, spec) for name in columns if not join}
    return names


def plan_search(names: Mapping[str, Sought], given: Sequence[str]) -> list[Sought]:
    known = [(name, names[name_key(name)]) for name in given if name_key(name) in names]
    if not known:
        raise MatchlakeError(f"There is no column to search by. Give some of: {', '.join(names)}.")
    sought = [one if one.join else replace(one, name=name) for name, one in known]
    return list({one.name: one for one in sought}.values())


def stored_columns(spec: Field) -> list[str]:
    """The first that is filled has all of a record's values, shared ones too."""
    return [shared_column(spec.name)] * bool(spec.max_names) + [value_column(spec.name)]


def stored_keys(spec: Field, column: Callable[[str], pa.Array]) -> Keys:
    """Each standard value is a key. So is a phone without its calling code, and a name's part."""
    columns = list(map(column, stored_columns(spec)))
    texts = pc.coalesce(*columns) if len(columns) > 1 else columns[0]
    rows, values = split_values(texts)
    if spec.type in _WHOLE_NAMES:
        return _together([(rows, values), *_parts_of_names(rows, values)])
    if spec.type != "phone":
        return rows, _key_of(spec, values)
    return _together([(rows, values), (rows, _prefixed("+", _national(values)))])


def _readings(spec: Field) -> Iterator[Field]:
    """A search has no source or country to go by, so it tries each way to read a value."""
    yield spec
    if spec.kind.read and spec.second_convention is None:
        yield replace(spec, second_convention=True)
    if spec.type == "phone" and (spec.region or spec.region_from):
        yield replace(spec, region=None, region_from=None)


def _key_of(spec: Field, values: pa.Array) -> pa.Array:
    """Gmail delivers to one mailbox however it is dotted, and under either of its domains."""
    if spec.type != "email":
        return values
    marked = pc.replace_substring_regex(values, r"@(?:gmail|googlemail)\.com$", "@")
    return pc.if_else(pc.ends_with(marked, "@"), pc.replace_substring(marked, ".", ""), values)


def _parts_of_names(rows: np.ndarray, names: pa.Array) -> Iterator[Keys]:
    """Each word, and all that follows the first, since a surname can have several."""
    words = pc.split_pattern(names, " ")
    yield rows[pc.list_parent_indices(words).to_numpy()], words.flatten()
    yield rows, pc.struct_field(pc.extract_regex(names, r"^\S+ (?P<rest>\S+ .+)"), "rest")


def _national(numbers: pa.Array) -> pa.Array:
    """What is left if a number begins with a calling code; null if it cannot."""
    rest = pc.replace_substring_regex(numbers, _WITH_CALLING_CODE, "")
    is_long = pc.greater_equal(pc.binary_length(rest), _MIN_NATIONAL_DIGITS)
    return pc.if_else(pc.and_(is_long, pc.not_equal(rest, numbers)), rest, None)


def _prefixed(prefix: str, texts: pa.Array) -> pa.Array:
    return pc.utf8_replace_slice(texts, 0, 0, prefix)


def _together(keys: list[Keys]) -> Keys:
    """Without the nulls."""
    rows = np.concatenate([own for own, _ in keys])
    texts = pa.concat_arrays([own for _, own in keys])
    return rows[texts.is_valid().to_numpy(False)], texts.drop_null()
