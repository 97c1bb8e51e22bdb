"""Try both ways from one state, with common random numbers."""

from collections.abc import Sequence

import numpy as np

from expexp_ros.why_not.agent import Agent
from expexp_ros.why_not.episode import Episode
from expexp_ros.why_not.rollouts.rollout import Rollout, roll_out

FIRST_ROUND = 16
"""Pairs to start with, where chance plays a part."""
_UNUSED_GENERATOR = np.random.default_rng(0).bit_generator.state


class PairedRollouts:
    """A sample of the agent's way, `mine`, and of the way that was asked about, `yours`.

    The two rollouts of a pair share a seed, so chance mostly cancels in their difference.
    """

    exact: bool
    """Whether chance plays no part, so that one pair tells all."""

    def __init__(self, agent: Agent, start: Episode, chosen: int, asked: Sequence[int]) -> None:
        self._agent = agent
        self._start = start
        self._ways = [[chosen], asked]
        self.mine: list[Rollout] = []
        self.yours: list[Rollout] = []
        self.exact = all(
            episode.env.unwrapped.np_random.bit_generator.state == _UNUSED_GENERATOR
            for episode in self._add(1)
        )
        if not self.exact:
            self._add(min(FIRST_ROUND, agent.problem.max_rollouts) - 1)
            self.exact = len(self.mine) == FIRST_ROUND and all(
                rollout.matches(way[0]) for way in (self.mine, self.yours) for rollout in way
            )

    def double(self) -> bool:
        """Run as many pairs again. Returns False if that is pointless or past the limit."""
        more = min(len(self.mine), self._agent.problem.max_rollouts - len(self.mine))
        if self.exact or not more:
            return False
        self._add(more)
        return True

    def _add(self, count: int) -> list[Episode]:
        seeds = range(len(self.mine), len(self.mine) + count)
        episodes = [self._start.copy(seed) for seed in seeds for _ in self._ways]
        rollouts = roll_out(self._agent, episodes, self._ways * count)
        self.mine += rollouts[::2]
        self.yours += rollouts[1::2]
        return episodes
