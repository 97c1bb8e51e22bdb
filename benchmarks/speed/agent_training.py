"""Training the MiniGrid agent and its predictors, until it reaches the goal in unseen rooms."""

import time
from collections.abc import Iterator

import gymnasium as gym
import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import DummyVecEnv
from torch import nn

from benchmarks.speed.row import Row
from expexp_ros.agents.minigrid.env import PLANES, VIEW, RoomEnv, make_room_problem
from expexp_ros.agents.minigrid.training import train_networks
from expexp_ros.agents.seeds import SCORING_SEEDS, TRAINING_SEEDS
from expexp_ros.evaluation.why_not.evaluate import PAPER_BUDGET
from expexp_ros.evaluation.why_not.paper import fit_algorithm_1
from expexp_ros.progress import ignore
from expexp_ros.why_not.sb3 import ExperienceRecorder

SUCCESS = 0.95
ROOMS = 500
CHECK_EVERY = 10_240
PAPER_FRAMES = 1_221_120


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
                arrived += reward > 0
                if terminated or truncated:
                    del live[env]
        return arrived / ROOMS

    def seconds(self) -> float:
        if not self._reached:
            raise RuntimeError(f"Training ended below {SUCCESS:.0%} success.")
        return time.process_time() - self._start


class Convolutions(BaseFeaturesExtractor):
    """The encoder of MiniGrid's starter files, which the paper uses, beside the heading."""

    def __init__(self, space: gym.Space) -> None:
        super().__init__(space, 64 + 4)
        self.layers = nn.Sequential(
            *(nn.Conv2d(len(PLANES), 16, 2), nn.ReLU(), nn.MaxPool2d(2)),
            *(nn.Conv2d(16, 32, 2), nn.ReLU(), nn.Conv2d(32, 64, 2), nn.ReLU(), nn.Flatten()),
        )

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        view = observations[:, :-4].view(-1, VIEW, VIEW, len(PLANES)).permute(0, 3, 1, 2)
        return torch.cat([self.layers(view), observations[:, -4:]], 1)


def stock() -> float:
    """The settings of the paper's appendix A, and a network for each source by Algorithm 1."""
    clock = UntilSuccess()
    recorder = ExperienceRecorder(make_room_problem())
    envs = DummyVecEnv([RoomEnv] * 20)
    network = {
        "features_extractor_class": Convolutions,
        "net_arch": [64],
        "optimizer_kwargs": {"eps": 1e-8},
    }
    model = PPO(
        "MlpPolicy",
        envs,
        learning_rate=3.5e-4,
        n_steps=128,
        batch_size=256,
        n_epochs=10,
        ent_coef=0.01,
        policy_kwargs=network,
        seed=0,
        device="cpu",
    )
    envs.seed(TRAINING_SEEDS.start)
    model.learn(PAPER_FRAMES, [recorder, clock])
    fit_algorithm_1(recorder.experience.table(), 3, PAPER_BUDGET)
    return clock.seconds()


def shipped() -> float:
    clock = UntilSuccess()
    train_networks(0, 0.0, 1.0, ignore, clock)
    return clock.seconds()


def measure() -> Iterator[Row]:
    torch.set_num_threads(1)
    value = shipped()
    yield Row(
        "MiniGrid agent and predictors, until 95% success",
        "stock PPO with the paper's settings, and separate predictors",
        stock(),
        value,
        "CPU s",
        faster=3,
    )
