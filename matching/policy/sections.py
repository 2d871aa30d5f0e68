"""What the policy's sections are made of: their base class, common types and shorthands."""

from collections.abc import Callable, Iterable
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, WithJsonSchema

FUNCTION_NAME = r"^[A-Za-z_][\w.]*:[A-Za-z_]\w*$"

Text = Annotated[
    str, Field(min_length=0), WithJsonSchema({"type": ["string", "number", "boolean"]})
]
Count = Annotated[int, Field(ge=1, le=10**9)]
Points = Annotated[float, Field(ge=-(10**6), le=10**6)]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, str_min_length=1)

    @property
    def given(self) -> list[str]:
        """The keys that the policy sets here."""
        fields = type(self).model_fields
        return [info.alias or key for key, info in fields.items() if key in self.model_fields_set]


def one_of(choices: Iterable[str], or_function: bool = False) -> WithJsonSchema:
    """Choices for editors. `checks` holds a policy to them, among its other mistakes."""
    named = {"enum": list(choices)}
    function = {"type": "string", "pattern": FUNCTION_NAME}
    return WithJsonSchema({"anyOf": [named, function]} if or_function else named)


def shorthand(model: Any, expand: Callable[[Any], Any], short: Any = str) -> BeforeValidator:
    """Lets a value of the type `short` stand for the mapping that `expand` makes of it."""

    def validate(value: Any) -> Any:
        return value if isinstance(value, dict | BaseModel) else expand(value)

    return BeforeValidator(validate, json_schema_input_type=model | short)
