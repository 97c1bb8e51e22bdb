"""Train and load the MiniGrid agent."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from expexp_ros.agents import actor_critic
from expexp_ros.agents.minigrid.env import RoomEnv, room_problem
from expexp_ros.agents.reference import with_gap_error
from expexp_ros.agents.storage import Training
from expexp_ros.progress import Advance
from expexp_ros.why_not.agent import Agent
from expexp_ros.why_not.fitting import Budget, fit_predictors
from expexp_ros.why_not.learn import play

NAME = "minigrid"
GAMMA = 0.95
PPO_STEPS = 800_000
PLAY_STEPS = 700_000
UPDATES = 24_000


def train(folder: Path, seed: int, slip: float, effort: float, advance: Advance) -> None:
    """PPO from random starts; then predictors, from its whole history and some forced detours."""
    # Serving needs no stable-baselines3.
    from expexp_ros.agents.ppo import Progress, make_ppo, networks_of, part
    from expexp_ros.why_not.sb3 import Recorder

    problem = replace(room_problem(), make_env=partial(RoomEnv, slip, start_anywhere=True))
    model = make_ppo(
        problem.make_env,
        seed,
        gamma=GAMMA,
        learning_rate=lambda left: 1.5e-3 * left,
        n_steps=64,
        batch_size=512,
        n_epochs=4,
        gae_lambda=0.9,
        ent_coef=0.02,
    )
    recorder, steps = Recorder(problem), round(effort * PPO_STEPS)
    model.learn(steps, [recorder, Progress(steps, part(advance, 0.5))])
    policy, rng = networks_of(model), np.random.default_rng(seed)
    play(
        problem,
        policy.act,
        recorder.experience,
        round(effort * PLAY_STEPS),
        rng,
        advance=part(advance, 0.1),
    )
    budget = Budget(round(effort * UPDATES), rounds=20, width=256, seed=seed)
    predictors = fit_predictors(
        recorder.experience.table(), policy.act, 3, GAMMA, budget, part(advance, 0.4)
    )
    profile = with_gap_error(Agent(problem, policy.act, predictors, NAME), rng)
    actor_critic.save(
        folder, NAME, Training(seed=seed, slip=slip, profile=profile), policy, predictors
    )


def load(folder: Path) -> Agent:
    return actor_critic.load(folder, NAME, room_problem)
