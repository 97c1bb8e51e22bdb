"""A frozen lake with a known best policy, which the tests ask about."""

from functools import partial

import gymnasium as gym
import numpy as np
import pytest
import torch

from expexp_ros.why_not.episode import Episode
from expexp_ros.why_not.explain import explain
from expexp_ros.why_not.fitting import Budget
from expexp_ros.why_not.learn import from_policy
from expexp_ros.why_not.problem import Problem

torch.set_num_threads(1)

LEFT, DOWN, RIGHT, UP = range(4)
# S F F F
# F H F H
# F F F H
# H F F G
BEST = np.array(
    [[DOWN, RIGHT, DOWN, LEFT], [DOWN, DOWN, DOWN, LEFT], [RIGHT, DOWN, DOWN, LEFT], [RIGHT] * 4]
).ravel()


@pytest.fixture(scope="session")
def lake():
    return Problem(
        partial(gym.make, "FrozenLake-v1", is_slippery=False, reward_schedule=(1, -1, 0)),
        lambda step: {"goal": max(step.reward, 0), "hole": min(step.reward, 0)},
        actions={name: f"go {name}" for name in ("left", "down", "right", "up")},
        consequences={"goal": "reach the goal", "hole": "fall into a hole"},
    )


@pytest.fixture(scope="session")
def best():
    return BEST.copy()


@pytest.fixture(scope="session")
def skater(lake, best):
    return from_policy(lake, best.__getitem__, 0.9, steps=6000, budget=Budget(600, width=64))


@pytest.fixture(scope="session")
def ask():
    """Take the actions `after`, then ask why not `actions`."""

    def ask(agent, actions, after=(), mode=""):
        start = Episode(agent.problem)
        index = agent.problem.action_index
        start.reset(0)
        for action in after:
            start.step(index(action))
        chosen = agent.act(start.observation[None])[0]
        return explain(agent, start.observation, start, chosen, list(map(index, actions)), mode)

    return ask
