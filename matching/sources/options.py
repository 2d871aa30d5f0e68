"""The KEY=VALUE options of inputs and exports, checked before any data is touched."""

from collections.abc import Mapping
from typing import Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from matching.errors import MatchlakeError, suggest

_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|"}


class JdbcOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    table: str | None = None
    user: str | None = None
    password_env: str | None = None
    driver: str | None = None
    partitions: int = Field(4, ge=1, le=1000)


class ReadOptions(JdbcOptions):
    format: Literal["csv", "parquet", "jsonl", "excel", "delta", "table"] | None = None
    encoding: str = "utf-8"
    delimiter: str | None = None
    quotes: Literal["doubled", "backslash", "none"] = "doubled"
    header_row: int | None = Field(None, ge=1)
    footer: Literal["skip", "keep"] | None = None
    sheet: str | None = None
    changes_since: int | None = Field(None, ge=0)
    partition_column: str | None = None

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            "a".encode(name)
        except LookupError:
            raise ValueError("name an encoding such as utf-8, cp1252 or utf-16") from None
        return name

    @field_validator("delimiter")
    @classmethod
    def _one_character(cls, text: str) -> str:
        delimiter = _DELIMITER_NAMES.get(text.lower(), text)
        if len(delimiter) != 1 or delimiter in '"\r\n':
            raise ValueError("give one character other than a quote, or the word tab")
        return delimiter


class WriteOptions(JdbcOptions):
    # Each partition is a transaction, so only one gives all rows or none.
    partitions: int = Field(1, ge=1, le=1000)
    mode: Literal["create", "append", "overwrite"] = "create"


Options = TypeVar("Options", bound=JdbcOptions)


def parse_options(model: type[Options], given: Mapping[str, str] | None) -> Options:
    given = given or {}
    for name in given:
        if name.lower() == "password":
            raise MatchlakeError(
                "A password is never an option. Put it in the environment variable "
                "MATCHLAKE_JDBC_PASSWORD, or in one that the option password_env names."
            )
        if name not in model.model_fields:
            raise MatchlakeError(f'Unknown option "{name}". {suggest(name, model.model_fields)}')
    try:
        return model.model_validate({name: str(value) for name, value in given.items()})
    except ValidationError as error:
        problem = error.errors()[0]
        advice = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        raise MatchlakeError(f"Option {problem['loc'][0]}={problem['input']}: {advice}.") from None
