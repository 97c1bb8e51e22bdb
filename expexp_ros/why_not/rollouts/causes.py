"""Find what a choice is because of, or find that nothing can be blamed."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from expexp_ros.why_not.agent import Agent
from expexp_ros.why_not.episode import Episode
from expexp_ros.why_not.problem import Removal
from expexp_ros.why_not.rollouts.pairs import Trials, roll_out
from expexp_ros.why_not.rollouts.verdict import Comparison, compare

TRIES = 8
"""Runs in which to look for the route that was asked about, since chance can divert one."""
RELOCATIONS = 12
CONVINCING = 2 / 3


@dataclass(frozen=True)
class Cause:
    source: str
    changes_choice: bool
    """With the source taken away, the agent does what was asked."""


def follows(agent: Agent, start: Episode, asked: Sequence[int]) -> bool:
    """Whether the policy takes the actions that were asked about, of its own accord."""
    if agent.act(start.observation[None])[0] != asked[0]:
        return False
    if len(asked) == 1:
        return True
    runs = roll_out(agent, [start.copy(seed) for seed in range(TRIES)], [()] * TRIES, len(asked))
    return any(run.starts_with(asked) for run in runs)


def intervene(
    agent: Agent,
    start: Episode,
    asked: Sequence[int],
    suspects: Mapping[str, Removal],
    controls: Mapping[str, Removal],
) -> Cause | None:
    """The suspect without which the agent does what was asked.

    If taking a control away has the same effect, the policy is just fickle here.
    """

    relocate: Any = agent.problem.relocate

    def sways(removal: Removal) -> bool:
        changed = start.copy(0)
        return changed.remove(removal) and follows(agent, changed, asked)

    def often_sways(name: str, share: float) -> bool:
        """Whether at least this share of the thing's relocations do. Stops once that is known."""
        rng, needed = np.random.default_rng(0), math.ceil(share * RELOCATIONS)
        for left in range(RELOCATIONS, 0, -1):
            if not 0 < needed <= left:
                break
            needed -= sways(lambda env: relocate(env, name, rng))
        return needed <= 0

    for name, removal in suspects.items():
        if sways(removal) and (relocate is None or often_sways(name, CONVINCING)):
            if follows(agent, start, asked) or any(
                sways(one) or (relocate is not None and often_sways(decoy, 0.5))
                for decoy, one in controls.items()
            ):
                return None
            return Cause(name, changes_choice=True)
    return None


def explain_gap(
    agent: Agent,
    comparison: Comparison,
    start: Episode | None,
    chosen: int,
    asked: Sequence[int],
) -> Cause | None:
    """The source that makes the other way worse, among those that `intervene` cannot test.

    Either its penalties are at least half of the gap, or taking it away closes the gap.
    """
    sources, shares = agent.predictors.profile.sources, comparison.shares
    charged = (comparison.yours < 0) & (shares >= comparison.gap / 2)
    charged &= shares > np.maximum(2 * comparison.errors, agent.tolerance)
    for index in np.argsort(-shares):
        name = sources[index]
        if start is not None and name in agent.problem.removals:
            changed = start.copy(0)
            if changed.remove(agent.problem.removals[name]):
                continue
            if not charged[index]:
                after = compare(agent, Trials(agent, changed, chosen, asked))
                charged[index] = after.gap + 2 * after.error <= comparison.gap / 4
        if charged[index]:
            return Cause(name, changes_choice=False)
    return None
