"""The last step in training a grid agent: find how much weight its predictors deserve."""

import numpy as np

from expexp_ros.agents.exact_returns import evaluate_policy
from expexp_ros.agents.seeds import draw_training_seed
from expexp_ros.why_not.agent import Agent
from expexp_ros.why_not.predictors import Profile

CALIBRATION_WORLDS = 40


def calibrate(agent: Agent, rng: np.random.Generator) -> Profile:
    """Return the predictors' profile with its `gap_error`, measured on fresh training seeds."""
    env = agent.problem.make_env()
    gap_errors = []
    for _ in range(CALIBRATION_WORLDS):
        env.reset(seed=draw_training_seed(rng))
        exact = evaluate_policy(agent, env)
        errors = agent.predictors.predict(exact.observations).values.sum(1) - exact.returns[0]
        chosen = exact.choices[:, None]
        gaps = errors - np.take_along_axis(errors, chosen, 1)
        gap_errors.append(gaps[np.arange(errors.shape[1]) != chosen])
    squares = np.concatenate(gap_errors) ** 2
    rms = float(np.sqrt(squares.mean()))
    return agent.predictors.profile.model_copy(update={"gap_error": rms})
