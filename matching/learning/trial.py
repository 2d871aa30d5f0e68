"""A proposal run on the sample, by the pipeline's own kernels."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from matching.columns import PREFIX, split_record_key
from matching.evaluation.sweep import Relinked
from matching.learning.learned import Learned
from matching.learning.sample import Sample
from matching.learning.writer import write_matching
from matching.pipeline.in_memory import prepare_records
from matching.policy.loading import parse_policy
from matching.scoring.batch import Batch
from matching.scoring.scores import Scorer

_ID, _SOURCE = f"{PREFIX}own_id", f"{PREFIX}origin"


class ProposalTrial:
    """Links the sample once, and clusters it at the proposal's threshold or any higher one."""

    def __init__(self, proposal: Learned, sample: Sample) -> None:
        self._keys = sample.keys
        text = write_matching(replace(proposal, merges=True), {"id": _ID, "source": _SOURCE})
        names = {name for reading in proposal.readings for name in reading.column_names}
        # Ids settle ties, and who stands for a large cluster, so they must be the run's own.
        naming = {_ID: [split_record_key(key)[1] for key in sample.keys], _SOURCE: sample.sources}
        table = pa.table(naming | {name: sample.array(name) for name in sorted(names)})
        plan, self._prepared = prepare_records(parse_policy(text), table)
        self._rule = plan.main.linking.rules[0]
        self._relinked = Relinked(plan.main, self._rule, self._prepared, proposal.threshold)
        self._pivots: dict[float, np.ndarray] = {}

    def pivots(self, at: float) -> np.ndarray:
        if at not in self._pivots:
            self._pivots[at] = pd.factorize(self._relinked.pivots(at)[self._keys])[0]
        return self._pivots[at]

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer(self._rule, Batch(self._prepared))
