"""Load the MiniGrid agent."""

from pathlib import Path

from expexp_ros.agents import actor_critic
from expexp_ros.agents.minigrid.env import make_room_problem
from expexp_ros.why_not.agent import Agent

NAME = "minigrid"


def load(folder: Path) -> Agent:
    return actor_critic.load(folder, NAME, make_room_problem)
