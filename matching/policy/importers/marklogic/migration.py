"""One import: the files it may draw on, and what it has to tell the user."""

import ast
import keyword
import os
import re
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from matching.errors import MatchlakeError
from matching.policy.golden import quoted_parts
from matching.policy.resources import read_text

CUSTOM_MODULE = "custom_rules"


@dataclass
class Migration:
    """`folder` is where the policy will be."""

    files: list[Path]
    folder: Path
    _left_out: list[str] = field(default_factory=list)
    _differences: list[str] = field(default_factory=list)

    @property
    def notes(self) -> list[str]:
        return list(dict.fromkeys(self._left_out + self._differences))

    def left_out(self, what: str) -> None:
        self._left_out.append(f"Not carried over: {what}")

    def differs(self, how: str) -> None:
        self._differences.append(f"Differs: {how}")

    def word_list(self, uri: str) -> str | None:
        """The policy's path to the XML file of this name: one given, or one beside those."""
        name = PurePosixPath(uri).name
        given = [file for file in self.files if file.name == name]
        beside = [folder / name for folder in (self.folder, *(f.parent for f in self.files))]
        found = next((file for file in given + beside if file.is_file()), None)
        if not found or found.suffix.lower() != ".xml":
            return None
        return Path(os.path.relpath(found.resolve(), self.folder)).as_posix()

    def function(self, name: str, module: str, what: str, contract: str) -> str | None:
        """The user's Python stand-in for a custom module, or None and a note that asks for it."""
        own = re.sub(
            r"\W", "_", re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name), flags=re.ASCII
        ).lower()
        own = own if own.isidentifier() and not keyword.iskeyword(own) else f"custom_{own}"
        if own in self._defined_functions():
            return f"{CUSTOM_MODULE}:{own}"
        self.left_out(
            f'the custom function "{name}" ({module or "module not named"}), so {what}. Write '
            f"`def {own}{contract} Put it in {CUSTOM_MODULE}.py beside the policy, and import "
            "again with --force."
        )
        return None

    def _defined_functions(self) -> set[str]:
        file = self.folder / f"{CUSTOM_MODULE}.py"
        try:
            tree = ast.parse(read_text(file, str(file)) if file.is_file() else "")
        except SyntaxError as error:
            raise MatchlakeError(f"{file}:{error.lineno}: {error.msg}.") from None
        return {node.name for node in tree.body if isinstance(node, ast.FunctionDef)}


def leaf_name(path: str) -> str:
    """The last step of a property's path, or of an XPath."""
    return re.split(r"[./:]", path)[-1]


def nested_sql(path: str) -> str | None:
    """The SQL that reads a property inside another, such as Address.Zip."""
    return quoted_parts(path) if "." in path else None
