"""Gather the evidence for an answer, before it is put into words."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from expexp_ros.why_not.agent import Agent
from expexp_ros.why_not.answer import Verdict
from expexp_ros.why_not.episode import Episode
from expexp_ros.why_not.rollouts.causes import Attribution, attribute_gap, intervene
from expexp_ros.why_not.rollouts.pairs import PairedRollouts
from expexp_ros.why_not.rollouts.rollout import are_mostly_stuck, pick_typical
from expexp_ros.why_not.rollouts.verdict import Comparison, compare, judge, measure

SEGMENT = 5
"""The steps after the actions in question that a local explanation looks at."""
MIN_PSEUDO_COUNT = 3.0
"""With fewer training steps like the one in question, the predictors alone give no verdict."""


@dataclass(frozen=True)
class Findings:
    """A question and all that was found out about it, which every mode words in its own way."""

    agent: Agent
    observation: np.ndarray
    chosen: int
    asked: Sequence[int]
    pairs: PairedRollouts | None
    """None if the answer rests on the predictors alone."""
    comparison: Comparison
    verdict: Verdict
    attribution: Attribution | None = None

    @cached_property
    def influences(self) -> tuple[np.ndarray, np.ndarray]:
        """Each source's influence at each step, on the agent's path and on the user's.

        Without rollouts, a path is only its first action.
        """
        predictors = self.agent.predictors
        if self.pairs is None:
            nearness = predictors.nearness(self.observation[None]).clip(0)
            return nearness[..., self.chosen], nearness[..., self.asked[0]]
        mine = pick_typical(self.pairs.mine).observations
        yours = pick_typical(self.pairs.yours).observations
        both = predictors.nearness(np.array(mine + yours)).max(2).clip(0)
        return both[: len(mine)], both[len(mine) :]

    @property
    def segment(self) -> int:
        """The length of a local explanation's segments."""
        return len(self.asked) + SEGMENT


def investigate(
    agent: Agent, observation: np.ndarray, start: Episode | None, chosen: int, asked: Sequence[int]
) -> Findings:
    """Compare the action `chosen` with the actions `asked`.

    `start` is the state, which stays as it is. Without one, only the predictors are asked.
    """
    pairs = None
    attribution = None
    if start is None:
        comparison = _predict(agent, observation, chosen, asked[0])
        verdict = _judge_prediction(agent, observation, chosen, asked, comparison)
    else:
        pairs = PairedRollouts(agent, start, chosen, asked)
        if sum(rollout.starts_with(asked) for rollout in pairs.mine) > len(pairs.mine) / 2:
            comparison = measure(agent, pairs)
            verdict = Verdict.SAME_CHOICE
        else:
            predicted = None
            if len(asked) == 1 and not pairs.exact:
                predicted = _predict(agent, observation, chosen, asked[0])
            comparison = compare(agent, pairs, predicted)
            verdict = _judge_rollouts(agent, pairs, comparison)
            # Nothing in the world is to blame for an action that the policy did not choose.
            if agent.act(observation[None])[0] == chosen:
                problem = agent.problem
                attribution = intervene(agent, start, asked, problem.removals, problem.decoys)
    if attribution is None and verdict == Verdict.MY_WAY_BETTER and comparison.significant:
        attribution = attribute_gap(agent, comparison, start, chosen, asked)
    return Findings(agent, observation, chosen, asked, pairs, comparison, verdict, attribution)


def _predict(agent: Agent, observation: np.ndarray, chosen: int, asked: int) -> Comparison:
    values = agent.predictors.predict(observation[None]).values[0]
    return Comparison(values[:, chosen], values[:, asked])


def _judge_prediction(
    agent: Agent, observation: np.ndarray, chosen: int, asked: Sequence[int], predicted: Comparison
) -> Verdict:
    if asked[0] == chosen:
        return Verdict.SAME_CHOICE if len(asked) == 1 else Verdict.TOO_LITTLE_EXPERIENCE
    counts = agent.predictors.pseudo_counts(observation)
    if counts[[chosen, asked[0]]].min() < MIN_PSEUDO_COUNT:
        return Verdict.TOO_LITTLE_EXPERIENCE
    return judge(predicted, agent.tolerance / 2)


def _judge_rollouts(agent: Agent, pairs: PairedRollouts, comparison: Comparison) -> Verdict:
    verdict = judge(comparison, agent.tolerance)
    if (
        verdict == Verdict.MY_WAY_BETTER
        and are_mostly_stuck(pairs.yours)
        and not are_mostly_stuck(pairs.mine)
    ):
        return Verdict.WOULD_GET_STUCK
    return verdict
