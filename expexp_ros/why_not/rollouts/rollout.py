"""Run a policy on copies of its environment, and record what happens."""

import copy
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from expexp_ros.errors import ExpexpError
from expexp_ros.why_not.agent import Agent
from expexp_ros.why_not.episode import Episode
from expexp_ros.why_not.problem import Point

REPLAY_CHECK_SEEDS = 3
REPLAY_CHECK_STEPS = 40


@dataclass
class Rollout:
    """One trajectory: the observation before each action, and each source's reward after it."""

    rewards: np.ndarray
    actions: list[int] = field(default_factory=list)
    observations: list[np.ndarray] = field(default_factory=list)
    points: list[Point] = field(default_factory=list)
    terminated: bool = False

    def returns(self, gamma: float) -> np.ndarray:
        """Each source's discounted reward."""
        return gamma ** np.arange(len(self.rewards)) @ self.rewards

    def starts_with(self, actions: Sequence[int]) -> bool:
        """Whether it takes these actions, as far as the episode lasts."""
        return all(taken == action for taken, action in zip(self.actions, actions, strict=False))

    def matches(self, other: "Rollout") -> bool:
        """Whether both saw and earned the same."""
        same_rewards = np.array_equal(self.rewards, other.rewards)
        return same_rewards and np.array_equal(self.observations, other.observations)

    @property
    def stuck(self) -> bool:
        """Whether it never ends, and in its second half gains nothing and sees little new."""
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
    """Take each episode's forced actions and then the policy's, for `steps` or the horizon.

    The episodes advance together, so that the policy is asked for all of them at once.
    """
    locate = agent.problem.locate
    steps = steps or agent.problem.horizon
    columns = {name: index for index, name in enumerate(agent.predictors.profile.sources)}
    rollouts = [Rollout(np.zeros((steps, len(columns)))) for _ in episodes]
    live = [index for index, episode in enumerate(episodes) if not episode.over]
    if locate:
        for index in live:
            rollouts[index].points.append(locate(episodes[index].env))
    for step in range(steps):
        if not live:
            break
        choices = agent.act(np.array([episodes[index].observation for index in live])).tolist()
        for index, choice in zip(live, choices, strict=True):
            episode = episodes[index]
            rollout = rollouts[index]
            action = forced[index][step] if step < len(forced[index]) else choice
            rollout.observations.append(episode.observation)
            rollout.actions.append(action)
            for name, reward in episode.step(action).items():
                if name not in columns:
                    raise ExpexpError(f"No predictor was trained for the reward source {name!r}.")
                rollout.rewards[step, columns[name]] = reward
            if locate:
                rollout.points.append(locate(episode.env))
        live = [index for index in live if not episodes[index].over]
    for episode, rollout in zip(episodes, rollouts, strict=True):
        rollout.rewards = rollout.rewards[: len(rollout.actions)].copy()
        rollout.terminated = episode.terminated
    return rollouts


def pick_typical(rollouts: Sequence[Rollout]) -> Rollout:
    """Pick the rollout whose actions and positions are the commonest."""
    if len(rollouts) == 1:
        return rollouts[0]
    paths = [(*rollout.actions, *rollout.points) for rollout in rollouts]
    commonest, _ = Counter(paths).most_common(1)[0]
    return rollouts[paths.index(commonest)]


def are_mostly_stuck(rollouts: Sequence[Rollout]) -> bool:
    return sum(rollout.stuck for rollout in rollouts) > len(rollouts) / 2


def replays_faithfully(agent: Agent) -> bool:
    """Whether a copy, and a second episode from the same seed, both run as the first does."""
    if agent.policy is None or not agent.problem.simulated:
        return False
    first = Episode(agent.problem, agent.frames)
    second = Episode(agent.problem, agent.frames)
    for seed in range(REPLAY_CHECK_SEEDS):
        try:
            first.reset(seed)
            clone = first.copy()
        except (TypeError, ValueError, RuntimeError, OSError, copy.Error):
            return False
        second.reset(seed)
        original, copied, repeated = (
            roll_out(agent, [episode], [()], REPLAY_CHECK_STEPS)[0]
            for episode in (first, clone, second)
        )
        if not (original.matches(copied) and original.matches(repeated)):
            return False
    return True
