"""The policy network of the MiniGrid and Crafter agents, which runs without an RL library."""

from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path

import gymnasium as gym
import numpy as np
import torch
from torch import nn

from expexp_ros.agents.storage import TrainingConfig, loading_agent, save_agent
from expexp_ros.why_not.agent import Agent
from expexp_ros.why_not.learn import fingerprint
from expexp_ros.why_not.network import NetworkPredictors
from expexp_ros.why_not.problem import Problem

LAYERS = [192, 128]


def _make_perceptron(features: int, outputs: int) -> nn.Sequential:
    first, second = LAYERS
    return nn.Sequential(
        nn.Linear(features, first),
        nn.ReLU(),
        nn.Linear(first, second),
        nn.ReLU(),
        nn.Linear(second, outputs),
    )


class ActorCritic(nn.Module):
    """A greedy policy and its state values, as two perceptrons."""

    def __init__(self, features: int, actions: int) -> None:
        super().__init__()
        self.actor = _make_perceptron(features, actions)
        self.critic = _make_perceptron(features, 1)

    @cached_property
    def _layers(self) -> list[tuple[torch.Tensor, torch.Tensor]]:
        """Views of the actor's weights. For a few rows, modules cost more than the sums."""
        linear = (layer for layer in self.actor if isinstance(layer, nn.Linear))
        return [(layer.bias.detach(), layer.weight.detach().T) for layer in linear]

    def act(self, observations: np.ndarray) -> np.ndarray:
        *hidden, (last_bias, last_weight) = self._layers
        out = torch.from_numpy(observations.astype(np.float32))
        for bias, weight in hidden:
            out = bias.addmm(out, weight).relu_()
        return last_bias.addmm(out, last_weight).numpy().argmax(1)

    @torch.inference_mode()
    def value(self, observations: np.ndarray) -> np.ndarray:
        return self.critic(torch.tensor(observations, dtype=torch.float32))[:, 0].numpy()


def save(
    folder: Path,
    name: str,
    training: TrainingConfig,
    policy: ActorCritic,
    predictors: NetworkPredictors,
) -> None:
    save_agent(folder, name, training, nn.ModuleDict({"policy": policy, "predictors": predictors}))


def load(folder: Path, name: str, make_problem: Callable[[float], Problem]) -> Agent:
    """Load an agent. `make_problem` takes the slip that the agent was trained with."""
    with loading_agent(folder, name) as (training, tensors):
        problem = make_problem(training.slip)
        policy = ActorCritic(gym.spaces.flatdim(problem.spaces[0]), len(problem.action_names))
        policy.load_state_dict(_select(tensors, "policy."))
        predictors = NetworkPredictors.from_tensors(
            training.profile, _select(tensors, "predictors.")
        )
    return Agent(problem, policy.act, predictors, fingerprint(name, policy), value=policy.value)


def _select(tensors: Mapping[str, torch.Tensor], prefix: str) -> dict[str, torch.Tensor]:
    return {key.removeprefix(prefix): one for key, one in tensors.items() if key.startswith(prefix)}
