"""How the golden records of two runs differ."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from matching.columns import ERASED, PREFIX
from matching.engine import sql
from matching.policy.golden_columns import spelling

INSERT, UPDATE, DELETE = "insert", "update", "delete"

_KEY = "match_key"
_CHANGE, _WAS, _IS = (f"{PREFIX}{name}" for name in ("change", "was", "is"))


def golden_changes(
    old: DataFrame, new: DataFrame, successors: DataFrame, with_old_values: bool = False
) -> DataFrame:
    """In: two tables of golden records, and each retired match_key with its to_key.

    Out: change, match_key, to_key, the columns of `new`, and on request each as old_<name>.
    """
    names = _values(new)
    found = _differences(old, new).join(successors, _KEY, "left")
    ours = ["change", _KEY, "to_key"]
    shown = sql.names_beside(ours, names)
    columns = [F.col(_new(place)).alias(name) for place, name in enumerate(shown)]
    if with_old_values:
        former = sql.names_beside([*ours, *shown], names, "old_")
        columns += [F.col(_old(place)).alias(name) for place, name in enumerate(former)]
    to_key = F.when(F.col(_CHANGE) == DELETE, F.col("to_key")).alias("to_key")
    return found.select(F.col(_CHANGE).alias("change"), _KEY, to_key, *columns).orderBy(_KEY)


def updated_keys(old: DataFrame, new: DataFrame) -> DataFrame:
    """The match keys that both tables have, with golden records that differ."""
    return _differences(old, new, "inner").select(_KEY)


def _differences(old: DataFrame, new: DataFrame, how: str = "full") -> DataFrame:
    """Only the columns of `new` count. One that `old` lacks was null there.

    A row of `old` that is marked as erased had values that are no longer known.
    """
    names = _values(new)
    formerly = [spelling(name, _values(old)) for name in names]
    before = old.select(
        _KEY,
        (F.col(ERASED) if ERASED in old.columns else F.lit(False)).alias(_WAS),
        *(
            (sql.column(own) if own else sql.null(new.schema[name].dataType)).alias(_old(place))
            for place, (name, own) in enumerate(zip(names, formerly, strict=True))
        ),
    )
    after = new.select(
        _KEY,
        F.lit(True).alias(_IS),
        *(sql.column(name).alias(_new(place)) for place, name in enumerate(names)),
    )
    then, now = before.schema, after.schema
    equal = [sql.are_equal(then[_old(place)], now[_new(place)]) for place in range(len(names))]
    change = (
        F.when(F.col(_WAS).isNull(), INSERT)
        .when(F.col(_IS).isNull(), DELETE)
        .when(F.col(_WAS) | F.array_contains(F.array(*equal), False), UPDATE)
    )
    both = before.join(after, _KEY, how).withColumn(_CHANGE, change)
    return both.where(F.col(_CHANGE).isNotNull())


def _values(golden: DataFrame) -> list[str]:
    return [name for name in golden.columns if name not in (_KEY, ERASED)]


def _old(place: int) -> str:
    return f"{PREFIX}old_{place}"


def _new(place: int) -> str:
    return f"{PREFIX}new_{place}"
