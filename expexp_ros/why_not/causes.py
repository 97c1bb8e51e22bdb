"""Find what a choice is because of, or find that nothing can be blamed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from expexp_ros.why_not.agent import Agent
from expexp_ros.why_not.episode import Episode
from expexp_ros.why_not.problem import Removal
from expexp_ros.why_not.rollouts import Trials, roll_out
from expexp_ros.why_not.verdict import Comparison, compare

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

    def sways(removal: Removal) -> bool:
        changed = start.copy()
        return changed.remove(removal) and follows(agent, changed, asked)

    def share_swayed(name: str, removal: Removal) -> float:
        """Of the thing's relocations, or of its one removal if it cannot be moved."""
        if (relocate := agent.problem.relocate) is None:
            return sways(removal)
        rng = np.random.default_rng(0)
        moves = (sways(lambda env: relocate(env, name, rng)) for _ in range(RELOCATIONS))
        return sum(moves) / RELOCATIONS

    if follows(agent, start, asked):
        return None
    for name, removal in suspects.items():
        if sways(removal) and share_swayed(name, removal) >= CONVINCING:
            fickle = any(
                sways(one) or share_swayed(decoy, one) >= 0.5 for decoy, one in controls.items()
            )
            return None if fickle else Cause(name, changes_choice=True)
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
            changed = start.copy()
            if changed.remove(agent.problem.removals[name]):
                continue
            if not charged[index]:
                after = compare(agent, Trials(agent, changed, chosen, asked))
                charged[index] = after.gap + 2 * after.error <= comparison.gap / 4
        if charged[index]:
            return Cause(name, changes_choice=False)
    return None
