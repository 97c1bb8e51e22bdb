"""A frozen policy's exact returns in a grid world: the limit of infinitely many rollouts."""

import copy
from dataclasses import dataclass
from typing import Any

import numpy as np

from expexp_ros.agents.grid import Pose
from expexp_ros.agents.seeds import training_seed
from expexp_ros.why_not.agent import Agent
from expexp_ros.why_not.predictors import Profile

CALIBRATION_WORLDS = 40


@dataclass(frozen=True)
class Reference:
    """Arrays over the poses of one world."""

    row_of: dict[Pose, int]
    observations: np.ndarray
    choices: np.ndarray
    immediate: np.ndarray
    """The reward, without a slip, by pose, action and source."""
    returns: np.ndarray
    """By step of the episode, pose and action."""


def solve(agent: Agent, world: Any) -> Reference:
    """Try every action in every pose of a copy, then work back from the time limit."""
    env, profile = copy.deepcopy(world), agent.predictors.profile
    env.slip = 0.0
    row_of = {pose: row for row, pose in enumerate(env.poses())}
    actions = len(env.slips_to)
    observations = np.array([env.place(pose) for pose in row_of])
    after = np.full((len(row_of), actions), len(row_of))
    immediate = np.zeros((*after.shape, len(profile.sources)))
    for pose, row in row_of.items():
        for action in range(actions):
            env.place(pose)
            env.step_count = -1
            _, _, terminated, _, info = env.step(action)
            immediate[row, action] = [info["rewards"].get(name, 0) for name in profile.sources]
            if not terminated:
                after[row, action] = row_of[env.pose]
    choices, rewards = agent.act(observations), immediate.sum(2)
    carried_out = (1 - world.slip) * np.eye(actions) + world.slip * env.slips_to
    returns, values = np.zeros((env.max_steps, *after.shape)), np.zeros(len(row_of) + 1)
    for step in reversed(range(env.max_steps)):
        now = rewards - rewards.clip(0) * env.decay * (step + 1)
        returns[step] = (now + profile.gamma * values[after]) @ carried_out.T
        values[:-1] = returns[step, np.arange(len(row_of)), choices]
    return Reference(row_of, observations, choices, immediate, returns)


def with_gap_error(agent: Agent, rng: np.random.Generator) -> Profile:
    """The predictors' profile, with their error measured in fresh worlds of the training kind."""
    env, errors = agent.problem.make_env(), []
    for _ in range(CALIBRATION_WORLDS):
        env.reset(seed=training_seed(rng))
        reference = solve(agent, env)
        wrong = (
            agent.predictors.predict(reference.observations).values.sum(1) - reference.returns[0]
        )
        chosen = reference.choices[:, None]
        gaps = wrong - np.take_along_axis(wrong, chosen, 1)
        errors.append(gaps[np.arange(wrong.shape[1]) != chosen])
    error = float(np.sqrt(np.mean(np.concatenate(errors) ** 2)))
    return agent.predictors.profile.model_copy(update={"gap_error": error})
