"""Train and load the house agent."""

from pathlib import Path

import numpy as np

from expexp_ros.agents.house.env import REWARDS, house_problem
from expexp_ros.agents.house.network import RouteModel, RouteNetworks
from expexp_ros.agents.house.training import UPDATES, train_routes
from expexp_ros.agents.storage import Training, loading_agent, save_agent
from expexp_ros.evaluation.why_not.reference import with_gap_error
from expexp_ros.progress import Advance
from expexp_ros.why_not.agent import Agent
from expexp_ros.why_not.learn import fingerprint

NAME = "house"


def train(folder: Path, seed: int, slip: float, effort: float, advance: Advance) -> None:
    model = train_routes(seed, slip, max(1, round(effort * UPDATES)), advance)
    profile = with_gap_error(_assemble(model, slip), np.random.default_rng([seed, 1]))
    save_agent(folder, NAME, Training(seed=seed, slip=slip, profile=profile), model.networks)


def load(folder: Path) -> Agent:
    networks = RouteNetworks()
    with loading_agent(folder, NAME) as (training, tensors):
        networks.load_state_dict(tensors)
        if training.profile.sources != tuple(REWARDS):
            raise ValueError(f"its sources are not {', '.join(REWARDS)}")
        return _assemble(RouteModel(networks, training.profile), training.slip)


def _assemble(model: RouteModel, slip: float) -> Agent:
    name = fingerprint(NAME, model.networks.policy)
    return Agent(house_problem(slip), model.act, model, name, value=model.value)
