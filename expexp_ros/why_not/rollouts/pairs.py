"""Try both ways on copies of the environment."""

import copy
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from expexp_ros.errors import ExpexpError
from expexp_ros.why_not.agent import Agent
from expexp_ros.why_not.episode import Episode
from expexp_ros.why_not.problem import Point

FIRST_ROUND = 16
REPLAY_CHECK_STEPS = 40
_UNTOUCHED = np.random.default_rng(0).bit_generator.state


@dataclass
class Rollout:
    """One run: the observation before each action, and each source's reward after it."""

    rewards: np.ndarray
    actions: list[int] = field(default_factory=list)
    observations: list[np.ndarray] = field(default_factory=list)
    points: list[Point] = field(default_factory=list)
    terminated: bool = False

    def returns(self, gamma: float) -> np.ndarray:
        return gamma ** np.arange(len(self.rewards)) @ self.rewards

    def starts_with(self, actions: Sequence[int]) -> bool:
        """Whether it takes these actions, as far as the episode lasts."""
        return all(taken == action for taken, action in zip(self.actions, actions, strict=False))

    @property
    def stuck(self) -> bool:
        """It never ends, and in its second half it gains nothing and sees the same few things."""
        half = len(self.actions) // 2
        return (
            not self.terminated
            and not (self.rewards[half:] > 0).any()
            and len({seen.tobytes() for seen in self.observations[half:]}) <= half // 2
        )


def roll_out(
    agent: Agent,
    episodes: Sequence[Episode],
    forced: Sequence[Sequence[int]],
    steps: int | None = None,
) -> list[Rollout]:
    """Take each episode's forced actions and then the policy's, asking it for all at once."""
    locate, steps = agent.problem.locate, steps or agent.problem.horizon
    columns = {name: index for index, name in enumerate(agent.predictors.profile.sources)}
    runs = [Rollout(np.zeros((steps, len(columns)))) for _ in episodes]
    live = [item for item in zip(episodes, runs, forced, strict=True) if not item[0].over]
    for episode, run, _ in live if locate else ():
        run.points.append(locate(episode.env))  # type: ignore[misc]
    for step in range(steps):
        if not live:
            break
        choices = agent.act(np.array([episode.observation for episode, _, _ in live])).tolist()
        for (episode, run, first), choice in zip(live, choices, strict=True):
            action = first[step] if step < len(first) else choice
            run.observations.append(episode.observation)
            run.actions.append(action)
            for name, reward in episode.step(action).items():
                if name not in columns:
                    raise ExpexpError(f"No predictor was trained for the reward source {name!r}.")
                run.rewards[step, columns[name]] = reward
            if locate:
                run.points.append(locate(episode.env))
        live = [item for item in live if not item[0].over]
    for episode, run in zip(episodes, runs, strict=True):
        run.rewards, run.terminated = run.rewards[: len(run.actions)].copy(), episode.terminated
    return runs


class Trials:
    """Pairs of rollouts from one state. The two of a pair have the same luck."""

    def __init__(self, agent: Agent, start: Episode, chosen: int, asked: Sequence[int]) -> None:
        self._agent, self._start, self._ways = agent, start, ([chosen], asked)
        self.mine: list[Rollout] = []
        self.yours: list[Rollout] = []
        self.exact = all(
            episode.env.unwrapped.np_random.bit_generator.state == _UNTOUCHED
            for episode in self._add(1)
        )
        """Whether chance plays no part, so that one pair tells all."""
        if not self.exact:
            self._add(min(FIRST_ROUND, agent.problem.max_rollouts) - 1)
            self.exact = len(self.mine) == FIRST_ROUND and all(
                _same(run, runs[0]) for runs in (self.mine, self.yours) for run in runs
            )

    def double(self) -> bool:
        """Run as many pairs again, unless that is pointless or past the limit."""
        more = min(len(self.mine), self._agent.problem.max_rollouts - len(self.mine))
        if self.exact or not more:
            return False
        self._add(more)
        return True

    def _add(self, pairs: int) -> list[Episode]:
        seeds = range(len(self.mine), len(self.mine) + pairs)
        episodes = [self._start.copy(seed) for seed in seeds for _ in self._ways]
        runs = roll_out(self._agent, episodes, self._ways * pairs)
        self.mine += runs[::2]
        self.yours += runs[1::2]
        return episodes


def typical(runs: Sequence[Rollout]) -> Rollout:
    """The run whose course is the commonest."""
    if len(runs) == 1:
        return runs[0]
    courses = [(*run.actions, *run.points) for run in runs]
    return runs[courses.index(Counter(courses).most_common(1)[0][0])]


def _same(one: Rollout, other: Rollout) -> bool:
    return np.array_equal(one.rewards, other.rewards) and np.array_equal(
        one.observations, other.observations
    )


def replays_faithfully(agent: Agent) -> bool:
    """Whether a copy, and a second episode from the same seed, both run as the first does."""
    if agent.policy is None or not agent.problem.simulated:
        return False
    first, second = Episode(agent.problem, agent.frames), Episode(agent.problem, agent.frames)
    for seed in range(3):
        try:
            first.reset(seed)
            twin = first.copy()
        except (TypeError, ValueError, RuntimeError, OSError, copy.Error):
            return False
        second.reset(seed)
        runs = [
            roll_out(agent, [one], [()], REPLAY_CHECK_STEPS)[0] for one in (first, twin, second)
        ]
        if not (_same(runs[0], runs[1]) and _same(runs[0], runs[2])):
            return False
    return True
