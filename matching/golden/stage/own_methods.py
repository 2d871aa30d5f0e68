"""A user's function as a merge method: one call for each cluster."""

import json
from base64 import b64encode
from datetime import datetime
from typing import Any

import numpy as np
from pyspark.sql import Column, Row
from pyspark.sql import functions as F
from pyspark.sql import types as T

from matching.golden.stage.methods import Candidates, Choice, Method, Worksheet, refusal
from matching.user_functions import UserFunction


def own_method(function: UserFunction, context: list[Column]) -> Method:
    """The function gets a cluster's values in order, each a dict with its `context`."""

    def method(_: Worksheet, one: Candidates) -> dict[str, Choice]:
        kind = one.kind

        def call(members: list[Row]) -> str | None:
            ordered = sorted(members, key=lambda member: member["rank"])
            result = function([member["given"].asDict(recursive=True) for member in ordered])
            return None if result is None else _to_json(result, kind)

        given = F.struct(F.when(~one.blank, one.value).alias("value"), *context)
        members = F.collect_list(F.struct(one.rank.alias("rank"), given.alias("given")))
        value = _from_json(F.udf(call, "string", useArrow=False)(members), kind, function.name)
        return {one.name: Choice(value, lambda: F.lit(True))}

    return method


def _to_json(result: Any, kind: T.DataType) -> str:
    def plain(value: Any) -> Any:
        if isinstance(value, np.generic | np.ndarray):
            return value.tolist()
        if isinstance(value, bytes | bytearray):
            return b64encode(value).decode()
        # Spark hands over local times without their zone.
        is_instant = isinstance(value, datetime) and kind != T.TimestampNTZType()
        return (
            value.astimezone().isoformat() if is_instant and kind != T.StringType() else str(value)
        )

    return json.dumps({"value": result}, default=plain, ensure_ascii=False)


def _from_json(text: Column, kind: T.DataType, function: str) -> Column:
    """A typed UDF would turn a result of the wrong type into null without a word."""
    value = F.from_json(text, T.StructType().add("value", kind))["value"]
    wrong = f'The function "{function}" must return a value of type {kind.simpleString()}.'
    return F.when(text.isNotNull() & value.isNull(), refusal(wrong)).otherwise(value)
