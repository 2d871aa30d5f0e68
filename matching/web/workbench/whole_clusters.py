"""Why clustering by profile or by average joined or parted two records, in its own figures."""

import numpy as np

from matching.clusters.average_link import average_scores
from matching.clusters.profile_clustering import profile_scores
from matching.clusters.refinement import AVERAGE
from matching.columns import MATCH_KEY, RECORD
from matching.outputs.explanation import Link
from matching.scoring.batch import Batch
from matching.scoring.scores import Scorer
from matching.web.workbench.open_run import OpenRun

# Every record of one side is scored against every record of the other.
_MAX_RECORDS = 500


def clustering_note(opened: OpenRun, left: str, right: str, link: Link | None) -> str | None:
    """None unless clustering is the reason for the action of the pair's link."""
    profile = opened.browser.snapshot.plan.main.refinement.profile
    if not (profile and link and link.reason == profile.method):
        return None
    how = (
        "the average score of all pairs between two groups"
        if profile.method == AVERAGE
        else "two groups as wholes: the best agreement in each field, less a little for their sizes"
    )
    words = f'This policy does not join single pairs. Rule "{profile.rule.name}" weighs {how}.'
    sizes = {place.key: place.size for place in opened.places([left, right]).values()}
    if sum(sizes.values()) > _MAX_RECORDS:
        return words
    members = opened.browser.members_of(list(sizes)).sort_by(RECORD)
    scorer = Scorer(profile.rule, Batch(members))

    def score(side: np.ndarray) -> float:
        firsts = np.array([side.argmax(), side.argmin()])
        ends, cluster = (
            (firsts.min(keepdims=True), firsts.max(keepdims=True)),
            np.where(side, *firsts),
        )
        if profile.method == AVERAGE:
            return float(average_scores(scorer.scores, *ends, cluster)[0])
        return float(profile_scores(scorer, *ends, cluster)[0])

    cause = ""
    if len(sizes) > 1:
        found = score(members[MATCH_KEY].to_numpy() == opened.place(left).key)
        figures = "Their clusters, of {} and {}, score {:.3g}".format(*sizes.values(), found)
        if found >= profile.merge_at:
            cause = " That is enough, so a decision, a guard or a rival cluster keeps them apart."
    else:
        scores = {one: score(members[RECORD].to_numpy() == one) for one in (left, right)}
        figures = "Against the rest of the cluster, " + " and ".join(
            f"{opened.describe(record)} scores {found:.3g}" for record, found in scores.items()
        )
    return f"{words} {figures}; it joins from {profile.merge_at:g}.{cause}"
