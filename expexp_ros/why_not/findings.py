"""What was found out about a question, before it is put into words."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from expexp_ros.why_not.agent import Agent
from expexp_ros.why_not.answer import Verdict
from expexp_ros.why_not.rollouts.causes import Cause
from expexp_ros.why_not.rollouts.pairs import Trials, typical
from expexp_ros.why_not.rollouts.verdict import Comparison

SEGMENT = 5
"""The steps after the actions in question that a local explanation looks at."""


@dataclass(frozen=True)
class Findings:
    agent: Agent
    observation: np.ndarray
    chosen: int
    asked: Sequence[int]
    trials: Trials | None
    """None if the answer rests on the predictors alone."""
    comparison: Comparison
    verdict: Verdict
    cause: Cause | None = None

    @cached_property
    def influences(self) -> tuple[np.ndarray, np.ndarray]:
        """Each source's influence at each step, on the agent's path and on the user's.

        Without rollouts, a path is only its first action.
        """
        predict = self.agent.predictors.nearness
        if self.trials is None:
            nearness = predict(self.observation[None]).clip(0)
            return nearness[..., self.chosen], nearness[..., self.asked[0]]
        mine, yours = (typical(runs).observations for runs in (self.trials.mine, self.trials.yours))
        both = predict(np.array(mine + yours)).max(2).clip(0)
        return both[: len(mine)], both[len(mine) :]

    @property
    def segment(self) -> int:
        """The length of a local explanation's segments."""
        return len(self.asked) + SEGMENT
