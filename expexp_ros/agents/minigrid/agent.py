"""Train and load the MiniGrid agent."""

from pathlib import Path

from expexp_ros.agents import actor_critic
from expexp_ros.agents.minigrid.env import room_problem
from expexp_ros.agents.storage import Training
from expexp_ros.progress import Advance
from expexp_ros.why_not.agent import Agent

NAME = "minigrid"


def train(folder: Path, seed: int, slip: float, effort: float, advance: Advance) -> None:
    # Serving needs no stable-baselines3.
    from expexp_ros.agents.minigrid.training import train_walker

    policy, predictors = train_walker(seed, slip, effort, advance)
    training = Training(seed=seed, slip=slip, profile=predictors.profile)
    actor_critic.save(folder, NAME, training, policy, predictors)


def load(folder: Path) -> Agent:
    return actor_critic.load(folder, NAME, room_problem)
