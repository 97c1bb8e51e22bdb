"""Training the MiniGrid agent and its predictors, until it reaches the goal in unseen rooms."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from stable_baselines3.common.callbacks import BaseCallback

from expexp_ros.agents.minigrid.env import RoomEnv
from expexp_ros.agents.minigrid.training import train_networks
from expexp_ros.agents.seeds import SCORING_SEEDS
from expexp_ros.progress import ignore

SUCCESS = 0.95
ROOMS = 500
CHECK_EVERY = 10_240


class UntilSuccess(BaseCallback):
    """Stops training once the greedy policy is good enough. Its own checks are off the clock."""

    def __init__(self) -> None:
        super().__init__()
        self._start = time.process_time()
        self._reached = False

    def _on_step(self) -> bool:
        if self.num_timesteps % CHECK_EVERY == 0:
            start = time.process_time()
            self._reached = self._success() >= SUCCESS
            self._start += time.process_time() - start
        return not self._reached

    def _success(self) -> float:
        envs = [RoomEnv() for _ in range(ROOMS)]
        live = {
            env: env.reset(seed=seed)[0] for env, seed in zip(envs, SCORING_SEEDS, strict=False)
        }
        arrived = 0
        while live:
            actions, _ = self.model.predict(np.array(list(live.values())), deterministic=True)
            for env, action in zip(list(live), actions, strict=True):
                live[env], reward, terminated, truncated, _ = env.step(action)
                if reward > 0:
                    arrived += 1
                if terminated or truncated:
                    del live[env]
        return arrived / ROOMS

    def seconds(self) -> float:
        if not self._reached:
            raise RuntimeError(f"Training ended below {SUCCESS:.0%} success.")
        return time.process_time() - self._start


@dataclass(frozen=True)
class Timing:
    """A line of the speed table that has no baseline, and so no ratio."""

    work: str
    seconds: float

    def cells(self) -> list[str]:
        return [self.work, "None", f"{self.seconds:.3g} CPU s", "", ""]


def measure() -> Iterator[Timing]:
    torch.set_num_threads(1)
    clock = UntilSuccess()
    train_networks(seed=0, slip=0.0, effort=1.0, advance=ignore, callbacks=[clock])
    yield Timing("MiniGrid agent and predictors, until 95% success", clock.seconds())
