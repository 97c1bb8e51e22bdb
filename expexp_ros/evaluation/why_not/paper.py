"""The paper's predictors, as a baseline: a separate network per source, on recent experience."""

from dataclasses import dataclass, replace

import numpy as np
import torch

from expexp_ros.why_not.experience import Table
from expexp_ros.why_not.fitting import Budget, Signal, fit, seeded
from expexp_ros.why_not.network import Heads
from expexp_ros.why_not.predictors import NEARNESS_GAMMA

BUFFER = 50_000


@dataclass(frozen=True)
class PaperPredictors:
    networks: list[Heads]

    @torch.inference_mode()
    def __call__(self, observations: np.ndarray) -> np.ndarray:
        """Influences by observation, source and action."""
        batch = torch.tensor(observations, dtype=torch.float32)
        return torch.cat([network(batch) for network in self.networks], 1).numpy()


def fit_algorithm_1(table: Table, actions: int, budget: Budget) -> PaperPredictors:
    """Algorithm 1: the size of each source's reward, under the max backup."""
    table = table.latest(BUFFER)
    return _fit_each(table, np.abs(table.rewards), NEARNESS_GAMMA, False, actions, budget)


def fit_critics(table: Table, gamma: float, budget: Budget) -> PaperPredictors:
    """Section 6.1: a state-value critic of each source's size. One with both signs keeps them."""
    table = table.latest(BUFFER)
    rewards = np.where(table.rewards.max(0) > 0, table.rewards, np.abs(table.rewards))
    table = replace(table, actions=np.zeros_like(table.actions))
    return _fit_each(table, rewards, gamma, True, 1, budget)


def _fit_each(
    table: Table, rewards: np.ndarray, gamma: float, on_policy: bool, actions: int, budget: Budget
) -> PaperPredictors:
    choices = np.zeros(len(table.observations), int)
    with seeded(budget.seed):
        features = table.observations.shape[1]
        networks = [Heads(features, 1, actions, budget.width) for _ in table.sources]
        for network, column in zip(networks, rewards.T, strict=True):
            if column.any():
                signal = Signal(column[:, None], np.array([gamma]), np.array([on_policy]))
                fit(network, table, choices, signal, budget)
    return PaperPredictors(networks)
