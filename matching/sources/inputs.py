"""From what a caller names as input to frames with their source names."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import TypeAlias

import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from matching.engine.session import spark_session
from matching.errors import MatchlakeError, suggest
from matching.sources.intake import Input
from matching.sources.memory import frame_in_memory
from matching.sources.reading import read_source

# Any other table that offers an Arrow stream, such as one of Polars, serves too.
Source: TypeAlias = DataFrame | pd.DataFrame | pa.Table | str | os.PathLike[str]
# One source, several, or several by name. In a list, a location may be written "NAME=LOCATION".
Inputs: TypeAlias = Source | Sequence[Source] | Mapping[str, Source]


def named_sources(inputs: Inputs | None) -> list[tuple[str | None, Source]]:
    if inputs is None:
        return []
    if isinstance(inputs, Mapping):
        return list(inputs.items())
    several = inputs if isinstance(inputs, list | tuple) else [inputs]
    return [_split_name(one) for one in several]


def session_for(inputs: Inputs | None, spark: SparkSession | None) -> SparkSession:
    """The given session, else that of a given DataFrame, else the active or a new local one."""
    frames = (source for _, source in named_sources(inputs))
    sessions = [one.sparkSession for one in frames if hasattr(type(one), "sparkSession")]  # type: ignore[union-attr]
    return spark_session(spark or next(iter(sessions), None))


def read_inputs(
    spark: SparkSession,
    inputs: Inputs | None,
    read: Mapping[str, str] | None = None,
    *,
    may_be_empty: bool = False,
) -> list[Input]:
    """An option of `read` serves every input, or as NAME.KEY only the input of that name."""
    sources, options = named_sources(inputs), dict(read or {})
    names = [name for name, _ in sources if name]
    for unknown in {key.rpartition(".")[0] for key in options} - {"", *names}:
        raise MatchlakeError(
            f'A read option names the input "{unknown}", but there is none. '
            f"{suggest(unknown, names)}"
        )
    found = []
    for name, source in sources:
        if isinstance(source, str | os.PathLike):
            own = {
                key.rpartition(".")[2]: value
                for key, value in sorted(options.items(), key=lambda item: "." in item[0])
                if key.rpartition(".")[0] in ("", name)
            }
            location = os.fspath(source)
            label = "The JDBC table" if location.startswith("jdbc:") else location
            found.append(Input(read_source(spark, location, own, may_be_empty), label, name))
        else:
            label = f'The input "{name}"' if name else "The input"
            if hasattr(type(source), "sparkSession"):
                found.append(Input(source, label, name, is_callers=True))
            else:
                found.append(Input(frame_in_memory(spark, source, label), label, name))
    return found


def _split_name(source: Source) -> tuple[str | None, Source]:
    if (
        isinstance(source, str)
        and not os.path.exists(source)
        and (found := re.fullmatch(r"([\w\- ]+)=(.+)", source))
    ):
        return found[1], found[2]
    return None, source
