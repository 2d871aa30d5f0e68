"""A user's own function, called so that its failure names it and leaks no record values."""

import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from matching.errors import MatchlakeError


@dataclass(frozen=True)
class UserFunction:
    """`function` is None where a stored policy names one that cannot be imported here."""

    name: str
    function: Callable[..., Any] | None

    def __call__(self, *arguments: Any) -> Any:
        if self.function is None:
            raise MatchlakeError(
                f'This needs the function "{self.name}" of the store\'s policy, which cannot be '
                "imported here. Install its module, or add its folder to PYTHONPATH."
            )
        try:
            return self.function(*arguments)
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[:2][-1]
            raise MatchlakeError(
                f'The function "{self.name}" raised {type(error).__name__} at '
                f"{PurePath(place.filename).name}:{place.lineno}. Its message is left out, as it "
                "may hold record values."
            ) from None
