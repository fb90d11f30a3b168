"""Behavioural change, as Mouret and Tonelli define it (definition 7).

A change of reward makes the agent adopt a new behaviour, and its network then stops changing.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from neurodev import Array, Life, Measure

ADOPTED = 0.8  # of the trials late in a phase that must go right
RELIABLE = 0.9  # of the changes of reward that must be followed
SETTLED = 0.1  # the most late change of the network, beside that of adapting


def behavioural_change(
    lives: Sequence[Life], rule: str, right: Callable[[Life], Array], adopted: float = ADOPTED
) -> Iterator[Measure]:
    """A phase lasts while the trace's column `rule` is the same, and is late in its last quarter.

    `right` marks the steps at which a trial went right.
    """
    followed = []
    adapting = 0.0
    late_change = 0.0
    for life in lives:
        trial_ends = np.flatnonzero(life.trial_over) + 1
        successes = right(life)
        changes = np.flatnonzero(np.diff(life.trace[rule])) + 1
        mastered = []
        for start, stop in pairwise([0, *changes, len(successes)]):
            ends = trial_ends[(trial_ends > start) & (trial_ends <= stop)]
            if len(ends) < 4:
                continue
            late = ends[-1 - len(ends) // 4 :]
            mastered.append(successes[late[0] : late[-1]].sum() >= adopted * (len(late) - 1))
            if start:
                before, *after = life.snapshots([start, *late])
                adapting += before.distance(after[0])
                late_change += max(after[0].distance(each) for each in after)
        followed += [old and new for old, new in pairwise(mastered)]

    share = float(np.mean(followed or 0))
    drift = late_change / max(adapting, late_change) if late_change else 0.0
    yield Measure(
        "switches", share, "share of changes of reward with the right behaviour before and after"
    )
    yield Measure("drift", drift, "late change of the network, beside that of adapting (at most 1)")
    verdict = share >= RELIABLE and drift <= SETTLED and adapting > 0
    meaning = "1 if the behaviour switches, through a change of the network that then settles"
    yield Measure("behavioural_change", verdict, meaning)
