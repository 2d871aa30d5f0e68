"""What a policy names outside itself: thesauri, dictionaries and users' functions."""

import csv
import importlib
import io
import sys
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from xml.etree import ElementTree

from matching.errors import PolicyError
from matching.fields.locales import read_locale
from matching.user_functions import UserFunction

_ON_EVERY_EXECUTOR = {"matching", *sys.stdlib_module_names}


@dataclass
class Resources:
    """`files` keeps each text that was read, so that a store can hold the whole policy."""

    folder: str
    files: dict[str, str] = field(default_factory=dict)
    functions: dict[str, UserFunction] = field(default_factory=dict)
    functions_may_lack: bool = False

    def thesaurus(self, name: str, qualifier: str | None) -> list[list[str]]:
        """Groups of words that count as each other's synonyms."""
        groups = self._entries(name, qualifier) if _is_xml(name) else self._rows(name)
        if all(len(group) < 2 for group in groups):
            which = f' with the qualifier "{qualifier}"' if qualifier else ""
            raise PolicyError(f'"{name}" has no synonyms{which}. An entry needs two words or more.')
        return groups

    def dictionary(self, name: str) -> list[str]:
        if _is_xml(name):
            words = [(word.text or "").strip() for word in self._xml(name).findall(".//{*}word")]
        else:
            words = [word for row in self._rows(name) for word in row]
        if not words:
            raise PolicyError(f'"{name}" has no words.')
        return words

    def locale(self, name: str) -> str:
        """The text of a locale file, once it is known to be one."""
        read_locale(self._text(name), name)
        return self._text(name)

    def function(self, name: str) -> UserFunction:
        """Imports `module:function`, looking first in the policy's folder."""
        if name not in self.functions:
            module, _, attribute = name.partition(":")
            try:
                found = getattr(self._import(module), attribute)
            except Exception as error:
                if self.functions_may_lack:
                    return UserFunction(name, None)
                raise PolicyError(
                    f'the function "{name}" cannot be imported ({type(error).__name__}: {error}). '
                    "Put its module beside the policy, or install it."
                ) from None
            if not callable(found):
                raise PolicyError(f'"{name}" is not a function.')
            self.functions[name] = UserFunction(name, found)
        return self.functions[name]

    def own_modules(self) -> list[ModuleType]:
        """The modules that executors lack: those of the functions, and their neighbours."""
        named = {name.partition(":")[0] for name in self.functions}
        return [
            module
            for name, module in list(sys.modules.items())
            if name.partition(".")[0] not in _ON_EVERY_EXECUTOR
            and (name in named or (named and self._is_beside_policy(name, module)))
        ]

    def _is_beside_policy(self, name: str, module: ModuleType) -> bool:
        base = Path(self.folder, *name.split("."))
        return getattr(module, "__dict__", {}).get("__file__") in (
            f"{base}.py",
            str(base / "__init__.py"),
        )

    def _import(self, name: str) -> ModuleType:
        beside = Path(self.folder, *name.split(".")).with_suffix(".py").is_file()
        if beside and not any(known.startswith(f"{name}:") for known in self.functions):
            sys.modules.pop(name, None)  # It may have been edited, or be another policy's.
        sys.path.insert(0, self.folder)
        try:
            importlib.invalidate_caches()
            return importlib.import_module(name)
        finally:
            sys.path.remove(self.folder)

    def _entries(self, name: str, qualifier: str | None) -> list[list[str]]:
        groups = []
        for entry in self._xml(name).findall(".//{*}entry"):
            synonyms = [
                synonym.findtext("{*}term", "")
                for synonym in entry.findall("{*}synonym")
                if qualifier is None or qualifier in _qualifiers(entry) + _qualifiers(synonym)
            ]
            groups.append([entry.findtext("{*}term", ""), *synonyms])
        return groups

    def _text(self, name: str) -> str:
        if name not in self.files:
            self.files[name] = read_text(Path(self.folder, name), name)
        return self.files[name]

    def _rows(self, name: str) -> list[list[str]]:
        text = self._text(name).replace(";", ",").replace("\t", ",")
        rows = csv.reader(io.StringIO(text), skipinitialspace=True)
        try:
            return [[word.strip() for word in row if word.strip()] for row in rows]
        except csv.Error as error:
            raise PolicyError(f'"{name}" is not valid CSV: {error}.') from None

    def _xml(self, name: str) -> ElementTree.Element:
        try:
            return ElementTree.fromstring(self._text(name))
        except ElementTree.ParseError as error:
            raise PolicyError(f'"{name}" is not valid XML: {error}.') from None


def read_text(path: Path, name: str) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise PolicyError(f'"{name}" cannot be read: {error.strerror}.') from None
    except UnicodeDecodeError:
        raise PolicyError(f'"{name}" is not UTF-8 text. Save it as UTF-8.') from None
    except ValueError:
        raise PolicyError(f"{name!r} cannot be the name of a file.") from None


def _is_xml(name: str) -> bool:
    return name.lower().endswith(".xml")


def _qualifiers(element: ElementTree.Element) -> list[str]:
    return [(found.text or "").strip() for found in element.findall("{*}qualifier")]
