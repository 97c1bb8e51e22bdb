"""Value iteration networks: the route policy and its predictors."""

from functools import lru_cache
from typing import override

import numpy as np
import torch
from torch import nn

from expexp_ros.agents.house.env import ACTIONS, CELLS, KINDS, NEIGHBOURS, REWARDS
from expexp_ros.errors import ExpexpError
from expexp_ros.why_not.predictors import NEARNESS_GAMMA, Prediction, Predictors, Profile

GAMMA = 0.95
SWEEPS = 50
NEARNESS_SWEEPS = 12
TIE = 0.003
"""Actions within this share of the best are equal, and the first of them is taken."""
ENTER, STAY, END = range(3)
"""The outcomes of a move: into the next cell, staying put, and the end of the trip."""

_LIMITS = np.array([len(KINDS)] * CELLS + [CELLS])
_NEIGHBOURS = torch.from_numpy(NEIGHBOURS)


class ValueIteration(nn.Module):
    """One recurrent convolution that spreads value over a whole floor plan (Tamar et al., 2016).

    It is told only which cells are neighbours. Where an action leads, and what each kind of cell
    pays, blocks or ends, are weights that it learns from experience.
    """

    def __init__(self, heads: int) -> None:
        super().__init__()
        self.moves = nn.Parameter(0.1 * torch.randn(len(ACTIONS), len(NEIGHBOURS)))
        self.rewards = nn.Parameter(0.01 * torch.randn(heads, len(KINDS)))
        self.outcomes = nn.Parameter(0.1 * torch.randn(3, len(KINDS)))
        """Logits of each outcome, by the next cell's kind."""

    def predict_outcomes(self, kinds: torch.Tensor) -> torch.Tensor:
        """Give the chance of each of the three outcomes, by house, action and cell."""
        return self.moves.softmax(1) @ self.outcomes.softmax(0)[:, kinds[:, _NEIGHBOURS]]

    @override
    def forward(
        self,
        kinds: torch.Tensor,
        heads: slice = slice(None),
        gamma: float = GAMMA,
        sweeps: int = SWEEPS,
        policy: torch.Tensor | None = None,
    ) -> torch.Tensor:
        """Compute action values by house, head, action and cell, for `kinds` by house and cell.

        The backup follows `policy`, an action for each house and cell, or else the maximum.
        Only the last sweep carries a gradient.
        """
        ahead = kinds[:, _NEIGHBOURS]
        reward = self.rewards[heads][:, ahead].transpose(0, 1)
        onward, stay, _ = gamma * self.outcomes.softmax(0)[:, ahead[:, None]]
        moves = self.moves.softmax(1)

        def backup(value: torch.Tensor) -> torch.Tensor:
            there = value.index_select(2, _NEIGHBOURS.view(-1)).view(reward.shape)
            return moves @ reward.addcmul(onward, there).addcmul(stay, value[:, :, None])

        value = torch.zeros_like(reward[:, :, 0])
        taken = None if policy is None else policy[:, None, None].expand_as(value[:, :, None])
        with torch.no_grad():
            for _ in range(sweeps - 1):
                q = backup(value)
                value = q.amax(2) if taken is None else q.gather(2, taken)[:, :, 0]
        return backup(value)


def choose_greedily(q: torch.Tensor) -> torch.Tensor:
    """Choose the action for each house and cell, from values by house, action and cell."""
    best = q.amax(1, keepdim=True)
    return (q >= best - TIE * best.abs()).byte().argmax(1)


class RouteNetworks(nn.Module):
    """The policy, and one predictor trunk with a value head and a nearness head per source."""

    def __init__(self) -> None:
        super().__init__()
        self.policy = ValueIteration(1)
        self.predictors = ValueIteration(2 * len(REWARDS))

    def values(self, kinds: torch.Tensor, policy: torch.Tensor) -> torch.Tensor:
        return self.predictors(kinds, slice(len(REWARDS)), policy=policy)

    def nearness(self, kinds: torch.Tensor) -> torch.Tensor:
        return self.predictors(kinds, slice(len(REWARDS), None), NEARNESS_GAMMA, NEARNESS_SWEEPS)


class RouteModel(Predictors):
    """Serves the trained networks. Each floor plan and goal is solved once, for all its cells."""

    shape = (CELLS + 1, len(ACTIONS))

    def __init__(self, networks: RouteNetworks, profile: Profile) -> None:
        self.networks = networks
        self.profile = profile
        self._routes = lru_cache(maxsize=512)(self._solve_routes)
        self._values = lru_cache(maxsize=16)(self._solve_values)
        self._nearness = lru_cache(maxsize=16)(self._solve_nearness)

    def act(self, observations: np.ndarray) -> np.ndarray:
        return np.array([self._routes(plan)[0][cell] for plan, cell in _split(observations)])

    def value(self, observations: np.ndarray) -> np.ndarray:
        return np.array([self._routes(plan)[1][cell] for plan, cell in _split(observations)])

    @override
    def predict(self, observations: np.ndarray) -> Prediction:
        values = [self._values(plan)[..., cell] for plan, cell in _split(observations)]
        return Prediction(np.array(values), self.nearness(observations))

    @override
    def nearness(self, observations: np.ndarray) -> np.ndarray:
        return np.array([self._nearness(plan)[..., cell] for plan, cell in _split(observations)])

    @override
    def pseudo_counts(self, observation: np.ndarray) -> np.ndarray:
        # Every cell shares the same weights, so every training step bears on this one.
        return np.full(len(ACTIONS), self.profile.transitions / len(ACTIONS))

    @torch.inference_mode()
    def _solve_routes(self, plan: bytes) -> tuple[np.ndarray, np.ndarray]:
        q = self.networks.policy(_kinds(plan))[:, 0]
        return choose_greedily(q)[0].numpy(), q[0].amax(0).numpy()

    @torch.inference_mode()
    def _solve_values(self, plan: bytes) -> np.ndarray:
        policy = torch.from_numpy(self._routes(plan)[0])[None]
        return self.networks.values(_kinds(plan), policy)[0].numpy()

    @torch.inference_mode()
    def _solve_nearness(self, plan: bytes) -> np.ndarray:
        return self.networks.nearness(_kinds(plan))[0].numpy()


def _kinds(plan: bytes) -> torch.Tensor:
    return torch.from_numpy(np.frombuffer(plan, np.uint8).astype(np.int64))[None]


def _split(observations: np.ndarray) -> list[tuple[bytes, int]]:
    if observations.min() < 0 or (observations >= _LIMITS).any():
        raise ExpexpError("The observation does not show a house.")
    rows = np.asarray(observations, np.uint8)
    return [(row[:CELLS].tobytes(), row[CELLS]) for row in rows]
