"""The OpenAPI document, with the columns of the policy that is served."""

from collections.abc import Sequence
from typing import Any

from pydantic import TypeAdapter

from matching.fields.values import MAX_VALUES
from matching.lookup.answers import Answer, StoredCluster, StoredRecord
from matching.lookup.limits import LONGEST_TEXT, MAX_BODY_BYTES, MAX_RECORDS
from matching.web.lookup.bodies import Health, Refusal

Schema = dict[str, Any]

_REFERENCE = "#/components/schemas/{model}"
_REFUSALS = {
    400: "The body is not JSON.",
    401: "The token is missing or wrong.",
    404: "The run being served has no such thing.",
    413: f"The body is over {MAX_BODY_BYTES:,} bytes.",
    422: "A record cannot be looked up, or the list is too long.",
    503: "Records were erased, and the run without them cannot be served yet.",
}


def openapi_document(columns: Sequence[str]) -> Schema:
    answers = TypeAdapter(Answer | StoredCluster | StoredRecord | Health | Refusal)
    schemas = answers.json_schema(ref_template=_REFERENCE, mode="serialization")["$defs"]
    return {
        "openapi": "3.1.0",
        "info": {"title": "Matchlake lookup", "version": "1"},
        "security": [{"token": []}],
        "paths": _paths(),
        "components": {
            "schemas": schemas | {"Record": _record(columns)},
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _paths() -> Schema:
    match = _operation(
        "match",
        "What a record would match, or each of a list",
        _one_or_many("Answer"),
        400,
        401,
        413,
        422,
        503,
    )
    match["parameters"] = [_parameter("source", "query")]
    match["requestBody"] = {"required": True, "content": _json(_one_or_many("Record"))}
    key = _operation(
        "cluster", "A key's golden record and members", _named("StoredCluster"), 401, 404, 503
    )
    key["parameters"] = [_parameter("match_key", "path")]
    record = _operation("record", "A stored record's key", _named("StoredRecord"), 401, 404, 503)
    record["parameters"] = [_parameter("source", "path"), _parameter("record_id", "path")]
    health = _operation("health", "The run being served", _named("Health"))
    health["security"] = []
    health["responses"]["503"] = {"description": _REFUSALS[503], "content": _json(_named("Health"))}
    metrics = _operation("metrics", "Figures for Prometheus", {}, 401)
    metrics["responses"]["200"]["content"] = {"text/plain": {"schema": {"type": "string"}}}
    return {
        "/v1/match": {"post": match},
        "/v1/keys/{match_key}": {"get": key},
        "/v1/records/{source}/{record_id}": {"get": record},
        "/healthz": {"get": health},
        "/metrics": {"get": metrics},
    }


def _operation(name: str, summary: str, answer: Schema, *refusals: int) -> Schema:
    responses = {"200": {"description": summary, "content": _json(answer)}} | {
        str(status): {"description": _REFUSALS[status], "content": _json(_named("Refusal"))}
        for status in refusals
    }
    return {"operationId": name, "summary": summary, "responses": responses}


def _record(columns: Sequence[str]) -> Schema:
    value = {"type": ["string", "number", "boolean", "null"], "maxLength": LONGEST_TEXT}
    values = {"type": "array", "items": value, "maxItems": MAX_VALUES}
    return {
        "type": "object",
        "description": "Some of these columns, or a source's own. Only list fields take lists.",
        "properties": {name: {"anyOf": [value, values]} for name in columns},
        "minProperties": 1,
    }


def _parameter(name: str, place: str) -> Schema:
    return {"name": name, "in": place, "required": place == "path", "schema": {"type": "string"}}


def _one_or_many(model: str) -> Schema:
    return {
        "oneOf": [
            _named(model),
            {"type": "array", "items": _named(model), "maxItems": MAX_RECORDS},
        ]
    }


def _named(model: str) -> Schema:
    return {"$ref": _REFERENCE.format(model=model)}


def _json(schema: Schema) -> Schema:
    return {"application/json": {"schema": schema}}
