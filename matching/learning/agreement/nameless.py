"""Records with an e-mail address and no name, as on a mailing list.

A family can share a mailbox, so it merges nothing alone. One that spells a name is that person's.
"""

from dataclasses import replace

import numpy as np

from matching.learning.agreement.evidence import RARE_PART
from matching.learning.agreement.mixture import Mixture
from matching.learning.aspects import Aspect
from matching.learning.composites import composite
from matching.learning.learned import Learned, LearnedComparison, in_halves


def with_own_mailboxes(learned: Learned, mixture: Mixture) -> Learned:
    """Gives a spelled name the points that a mailbox lacks, if an equal name would have them."""
    given, emails = mixture.of_kind("given_name"), mixture.of_kind("email")
    if not given or not emails:
        return learned
    email = mixture.evidence[emails[0]]
    names = [mixture.evidence[number] for number in (*given, *mixture.of_kind("surname"))]
    is_nameless = np.all([one.codes < 0 for one in names], axis=0)
    caps = {n: one.at_most for n, one in enumerate(learned.limits) if email in one.aspects}
    alone = min([in_halves(mixture.points[emails[0]][0]), *filter(None, caps.values())])
    lacking = learned.threshold - alone
    is_enough = 0 < lacking <= mixture.points[given[0]][0]
    if not is_enough or is_nameless[email.codes >= 0].mean() < RARE_PART:
        return learned
    members = list(dict.fromkeys(one.reading for one in (*names, email)))
    both = Aspect(composite("mailbox", "text", members, learned.readings), None, email.sample)
    levels = {"exact": 0, "own_mailbox": lacking}
    clause = LearnedComparison(both, {"levels": levels}, note="no name, but the address spells one")
    # Through such a record, a cluster would else get these points beside a twin or a junior too.
    limits = [
        replace(one, aspects=[*one.aspects, both])
        if (caps.get(n) or 0) >= learned.threshold
        else one
        for n, one in enumerate(learned.limits)
    ]
    return replace(learned, clauses=[*learned.clauses, clause], limits=limits)
