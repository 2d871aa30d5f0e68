"""The passes that find one key, with their rules and guards."""

from dataclasses import dataclass

import numpy as np

from matching.clusters.refinement import Refinement
from matching.fields.window_keys import KeyPart
from matching.scoring.in_windows import LinkRules


@dataclass(frozen=True)
class Matching:
    """How one key is found: the match key by the passes, or the second by the final pass."""

    pass_names: tuple[str, ...]
    windows: tuple[tuple[KeyPart, ...], ...]
    max_windows: tuple[int, ...]
    linking: LinkRules
    refinement: Refinement
    # The positions of the passes that leave their oversized windows out.
    skipping: tuple[int, ...] = ()

    @property
    def identifying_columns(self) -> list[str]:
        """All that a rule or a guard can tell two records apart by."""
        return list(dict.fromkeys([*self.linking.columns, *self.refinement.conflicts.values()]))

    @property
    def key_columns(self) -> list[str]:
        """The values of which the windows' keys are made."""
        return list(dict.fromkeys(part.column for parts in self.windows for part in parts))

    def skips(self, passes: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """Whether windows of these passes and sizes are left out."""
        is_skipping = np.array([n in self.skipping for n in range(len(self.max_windows))])
        return np.asarray(is_skipping[passes] & (sizes > np.array(self.max_windows)[passes]))
