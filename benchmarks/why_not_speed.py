"""The cost of predictors and of answers, each beside its baseline. All times are CPU times."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any
from unittest.mock import patch

import gymnasium as gym
import numpy as np
import torch
from stable_baselines3 import A2C, DQN, PPO

from expexp_ros.agents.registry import SHIPPED, load_agent
from expexp_ros.agents.runner import Runner
from expexp_ros.agents.seeds import SCORING_SEEDS
from expexp_ros.why_not.fitting import Budget, update
from expexp_ros.why_not.network import Heads
from expexp_ros.why_not.problem import Problem
from expexp_ros.why_not.sb3 import InfluenceCallback
from expexp_ros.why_not.service import WhyNotService

REPEATS = 7
TRAINING_STEPS = 30_000
QUESTIONS = {"house": 300, "minigrid": 300, "crafter": 60}


def seconds(work: Callable[[], Any]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def time_updates() -> None:
    """Crafter's shipped trunk with both families of heads, against one such network per source."""
    predictors: Any = load_agent("crafter").predictors
    (features, actions), sources = predictors.shape, len(predictors.profile.sources)
    width, size = predictors.heads.out.in_features, Budget().batch
    batch = (torch.rand(size, features) < 0.1).byte(), torch.randint(actions, (size,))

    def updater(networks: int, heads: int) -> Callable[[], Any]:
        made = [Heads(features, heads, actions, width) for _ in range(networks)]
        pairs = [(one, torch.optim.AdamW(one.parameters(), fused=True)) for one in made]
        targets = torch.rand(size, heads), torch.ones(heads)

        def ten_updates() -> None:
            for pair in pairs * 10:
                update(*pair, *batch, *targets)

        return ten_updates

    work = updater(1, 2 * sources), updater(1, sources), updater(sources, 1)
    both, one, separate = 100 * np.median([list(map(seconds, work)) for _ in range(REPEATS)], 0)
    print(f"One update of {sources} separate networks: {separate:.1f} ms")
    print(f"  one trunk, the same {sources} heads: {one:.2f} ms ({separate / one:.1f}x faster)")
    print(f"  one trunk, both families: {both:.2f} ms ({separate / both:.1f}x faster)")


def time_callback() -> None:
    """Stock settings. The callback's time includes fitting the predictors."""
    problem = Problem(partial(gym.make, "CartPole-v1"), lambda step: {"balance": step.reward})
    for algorithm in (PPO, A2C, DQN):
        plain, watched = (
            seconds(partial(model.learn, TRAINING_STEPS, callback))
            for callback in (None, InfluenceCallback(problem))
            for model in [algorithm("MlpPolicy", problem.make_env(), seed=0, device="cpu")]
        )
        print(
            f"{algorithm.__name__}: {plain:.1f} s, and {watched / plain - 1:+.0%} with the callback"
        )


def time_answers(name: str) -> None:
    """Whole answers, beside the time that they spend in the environment and the policy."""
    spent = [0.0]

    def timed(function: Callable) -> Callable:
        def wrapper(*args: Any, **keywords: Any) -> Any:
            start = time.process_time()
            result = function(*args, **keywords)
            spent[0] += time.process_time() - start
            return result

        return wrapper

    agent, rng, rows = load_agent(name), np.random.default_rng(0), []
    runner, service = Runner(name), WhyNotService(replace(agent, policy=timed(agent.act)))
    world = type(agent.problem.make_env())
    with patch.multiple(world, step=timed(world.step), reset=timed(world.reset)):
        for seed in SCORING_SEEDS[: QUESTIONS[name]]:
            runner.reset(seed)
            steps = [runner.step()]
            while not runner.done:
                steps.append(runner.step())
            step = steps[rng.integers(len(steps))]
            other = rng.choice([action for action in step.valid_actions if action != step.action])
            service.record(step)
            spent[0] = 0.0
            rows.append((seconds(partial(service.ask, [other])), spent[0]))
    (median, _), (p95, needed) = 1000 * np.percentile(rows, [50, 95], axis=0)
    print(f"{name}: median {median:.1f} ms, p95 {p95:.1f} ms; stepping and policy {needed:.1f} ms")


if __name__ == "__main__":
    torch.set_num_threads(1)
    time_updates()
    time_callback()
    for shipped in SHIPPED:
        time_answers(shipped)
