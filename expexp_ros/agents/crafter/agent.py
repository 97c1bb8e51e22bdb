"""Load the Crafter agent."""

from pathlib import Path

from expexp_ros.agents import actor_critic
from expexp_ros.agents.crafter.env import make_digger_problem
from expexp_ros.why_not.agent import Agent

NAME = "crafter"


def load(folder: Path) -> Agent:
    return actor_critic.load(folder, NAME, make_digger_problem)
