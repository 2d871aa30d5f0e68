"""`--engine`, which every command takes."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import typer

from matching.cli import display
from matching.engine.choice import ENGINE_VARIABLE, on_engine

_OPTION = inspect.Parameter(
    "engine",
    inspect.Parameter.KEYWORD_ONLY,
    default="auto",
    annotation=Annotated[
        str,
        typer.Option(
            envvar=ENGINE_VARIABLE,
            metavar="auto|embedded|spark",
            help="embedded needs no Java; auto takes it wherever it gives Spark's result.",
        ),
    ],
)


def with_engine_option(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def on_chosen_engine(*, engine: str, **arguments: Any) -> None:
        on_engine(engine, lambda: command(**arguments), display.note)

    signature = inspect.signature(command)
    extended = signature.replace(parameters=[*signature.parameters.values(), _OPTION])
    on_chosen_engine.__signature__ = extended  # type: ignore[attr-defined]
    on_chosen_engine.__annotations__ = command.__annotations__ | {"engine": _OPTION.annotation}
    return on_chosen_engine
