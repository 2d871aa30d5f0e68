"""The passes that find one key, with their rules and guards."""

from dataclasses import dataclass

from matching.clusters.refinement import Refinement
from matching.scoring.in_windows import LinkRules


@dataclass(frozen=True)
class Matching:
    """How one key is found: the match key by the passes, or the second by the final pass."""

    pass_names: tuple[str, ...]
    max_windows: tuple[int, ...]
    linking: LinkRules
    refinement: Refinement
    # The positions of the passes that leave their oversized windows out.
    skipping: tuple[int, ...] = ()

    @property
    def identifying_columns(self) -> list[str]:
        """All that a rule or a guard can tell two records apart by."""
        return list(dict.fromkeys([*self.linking.columns, *self.refinement.conflicts.values()]))
