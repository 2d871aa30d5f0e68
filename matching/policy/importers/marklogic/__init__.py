"""A policy from MarkLogic's match and merge options, in the QuickStart or the ruleset format."""

import io
import os
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, CommentedMap, CommentedSeq

from matching.errors import MatchlakeError
from matching.policy.importers.marklogic.matches import read_matching
from matching.policy.importers.marklogic.merges import golden_section, time_property
from matching.policy.importers.marklogic.migration import Migration
from matching.policy.importers.marklogic.options import find_options
from matching.policy.importers.marklogic.rules import match_sections
from matching.policy.loading import parse_policy
from matching.policy.model import POLICY_FORMAT

_WIDTH = 100


def import_marklogic(
    files: Sequence[str | os.PathLike[str]],
    out: str | os.PathLike[str],
    id_column: str = "record_id",
    source_column: str | None = None,
    overwrite: bool = False,
) -> list[str]:
    """Writes a policy, and returns notes on what was left out and where results will differ.

    `files` are flows, steps or options in JSON, and any thesauri and dictionaries in XML.
    """
    target = Path(out)
    if target.exists() and not overwrite:
        raise MatchlakeError(f'"{target}" exists. Name another file, or overwrite with --force.')
    migration = Migration([Path(file) for file in files], target.resolve().parent)
    matches, merges = find_options(migration)
    record = {
        "id": id_column,
        "source": source_column,
        "updated_at": time_property(merges, migration),
    }
    sections = {
        "version": POLICY_FORMAT,
        "record": {key: column for key, column in record.items() if column},
        **match_sections(read_matching(matches, migration), migration),
        "golden": golden_section(merges, migration),
    }
    text = _comments(migration.notes) + _yaml({key: own for key, own in sections.items() if own})
    parse_policy(text, f"{target} (not written)", str(migration.folder))
    try:
        target.write_text(text, encoding="utf-8")
    except OSError as error:
        raise MatchlakeError(f'"{target}" cannot be written: {error.strerror}.') from None
    return migration.notes


def _comments(notes: list[str]) -> str:
    lines = ["# Imported from MarkLogic."]
    wrapper = textwrap.TextWrapper(_WIDTH, "# - ", "#   ", break_on_hyphens=False)
    for note in notes:
        lines += wrapper.wrap(note)
    return "\n".join(lines) + "\n"


def _yaml(sections: dict[str, Any]) -> str:
    yaml, text = YAML(), io.StringIO()
    yaml.width = 1000
    yaml.indent(mapping=2, sequence=4, offset=2)
    for name, section in sections.items():
        text.write("\n")
        yaml.dump({name: _styled(section)}, text)
    return text.getvalue()


def _styled(node: Any, listed: bool = False) -> Any:
    """One line for each item of a list, and for whatever holds only scalars."""
    if isinstance(node, dict):
        styled: Any = CommentedMap({key: _styled(value) for key, value in node.items()})
    elif isinstance(node, list):
        styled = CommentedSeq(_styled(item, listed=True) for item in node)
    else:
        return int(node) if isinstance(node, float) and node.is_integer() else node
    inner = node.values() if isinstance(node, dict) else node
    if listed or not any(isinstance(value, dict | list) for value in inner):
        styled.fa.set_flow_style()
    return styled
