"""Policy evaluation in a grid world: the limit of infinitely many rollouts."""

import copy
from dataclasses import dataclass
from typing import Any

import numpy as np

from expexp_ros.agents.grid import Pose
from expexp_ros.why_not.agent import Agent


@dataclass(frozen=True)
class ExactReturns:
    """A frozen policy's choices and expected returns in every pose of one world."""

    row_of: dict[Pose, int]
    observations: np.ndarray
    choices: np.ndarray
    immediate: np.ndarray
    """The reward, without a slip, by pose, action and source."""
    returns: np.ndarray
    """By step of the episode, pose and action."""


def evaluate_policy(agent: Agent, world: Any) -> ExactReturns:
    """Try every action in every pose of a copy, then work back from the time limit."""
    profile = agent.predictors.profile
    env = copy.deepcopy(world)
    env.slip = 0.0
    row_of = {pose: row for row, pose in enumerate(env.poses())}
    actions = len(env.slips_to)
    observations = np.array([env.place(pose) for pose in row_of])
    terminal_row = len(row_of)
    after = np.full((len(row_of), actions), terminal_row)
    immediate = np.zeros((*after.shape, len(profile.sources)))
    for pose, row in row_of.items():
        for action in range(actions):
            env.place(pose)
            env.step_count = -1
            _, _, terminated, _, info = env.step(action)
            immediate[row, action] = [info["rewards"].get(name, 0) for name in profile.sources]
            if not terminated:
                after[row, action] = row_of[env.pose]

    choices = agent.act(observations)
    rewards = immediate.sum(2)
    carried_out = (1 - world.slip) * np.eye(actions) + world.slip * env.slips_to
    returns = np.zeros((env.max_steps, *after.shape))
    values = np.zeros(terminal_row + 1)
    for step in reversed(range(env.max_steps)):
        now = rewards - rewards.clip(0) * env.decay * (step + 1)
        returns[step] = (now + profile.gamma * values[after]) @ carried_out.T
        values[:-1] = returns[step, np.arange(len(row_of)), choices]
    return ExactReturns(row_of, observations, choices, immediate, returns)
