"""Predictors for any flat observation: one trunk with a head for each source and family."""

from collections.abc import Mapping
from pathlib import Path
from typing import Self, override

import numpy as np
import torch
from torch import nn

from expexp_ros.model_files import building_from, load_model, save_model
from expexp_ros.why_not.predictors import Prediction, Predictors, Profile

KIND = "influence predictors"
VERSION = 1
MAX_TOP = 128
"""The width of the last hidden layer, which every head and action pays for."""


class Heads(nn.Module):
    """A multilayer perceptron whose output is indexed by observation, head and action."""

    offset: torch.Tensor
    spread: torch.Tensor
    scale: torch.Tensor
    """Of each head's shared term, and of its actions' terms."""

    def __init__(self, features: int, heads: int, actions: int, width: int) -> None:
        super().__init__()
        top = min(width, MAX_TOP)
        self.trunk = nn.Sequential(
            nn.Linear(features, width), nn.ReLU(), nn.Linear(width, top), nn.ReLU()
        )
        # Each head has a term that its actions share, so a rare action inherits the state's value.
        self.out = nn.Linear(top, (1 + actions) * heads)
        nn.init.zeros_(self.out.weight)
        nn.init.zeros_(self.out.bias)
        self.register_buffer("offset", torch.zeros(features))
        self.register_buffer("spread", torch.ones(features))
        self.register_buffer("scale", torch.ones(2, heads))

    def _raw(self, observations: torch.Tensor) -> torch.Tensor:
        out = self.out(self.trunk((observations - self.offset).div_(self.spread)))
        return out.view(len(out), -1, self.scale.shape[1])

    @override
    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        out = self._raw(observations)
        return (out[:, :1] * self.scale[0]).addcmul(out[:, 1:], self.scale[1]).transpose(1, 2)

    def terms(self, observations: torch.Tensor, actions: torch.Tensor) -> torch.Tensor:
        """Give the shared term and that of one action, by observation, term and head."""
        out = self._raw(observations)
        wanted = torch.stack([torch.zeros_like(actions), actions + 1], 1)
        return out.gather(1, wanted[..., None].expand(-1, -1, out.shape[2])) * self.scale


class NetworkPredictors(Predictors, nn.Module):
    """Predictors that can be saved: the heads, and statistics of where each action was tried."""

    tried: torch.Tensor
    mean: torch.Tensor
    variance: torch.Tensor

    def __init__(self, profile: Profile, features: int, actions: int, width: int) -> None:
        super().__init__()
        self.profile = profile
        self.shape = (features, actions)
        self.heads = Heads(features, 2 * len(profile.sources), actions, width)
        self.register_buffer("tried", torch.zeros(actions))
        self.register_buffer("mean", torch.zeros(actions, features))
        self.register_buffer("variance", torch.zeros(actions, features))

    @torch.inference_mode()
    def _evaluate(self, observations: np.ndarray) -> np.ndarray:
        return self.heads(torch.from_numpy(observations.astype(np.float32))).numpy()

    @override
    def nearness(self, observations: np.ndarray) -> np.ndarray:
        return self._evaluate(observations)[:, len(self.profile.sources) :]

    @override
    def predict(self, observations: np.ndarray) -> Prediction:
        values, nearness = np.split(self._evaluate(observations), 2, axis=1)
        # A source that never paid has no value, and one that only ever cost has none above zero.
        floor = np.where(np.array(self.profile.lowest) < 0, -np.inf, 0)
        ceiling = np.where(np.array(self.profile.highest) > 0, np.inf, 0)
        return Prediction(values.clip(floor[:, None], ceiling[:, None]), nearness)

    @override
    def pseudo_counts(self, observation: np.ndarray) -> np.ndarray:
        """Bound each action's count of similar steps by the most unusual feature.

        A feature z deviations from its mean was matched by at most 1 / (1 + z^2) of the steps
        (Cantelli's inequality). For one-hot observations this is the count of visits.
        """
        deviations = observation.astype(float) - self.mean.numpy()
        squared_scores = deviations**2 / (self.variance.numpy() + 1e-12)
        return self.tried.numpy() / (1 + squared_scores.max(1))

    @classmethod
    def from_tensors(cls, profile: Profile, tensors: Mapping[str, torch.Tensor]) -> Self:
        width, features = tensors["heads.trunk.0.weight"].shape
        with torch.device("meta"):
            predictors = cls(profile, features, len(tensors["tried"]), width)
        predictors.load_state_dict({k: v.float() for k, v in tensors.items()}, assign=True)
        return predictors

    def save(self, folder: str | Path) -> None:
        save_model(Path(folder), KIND, VERSION, self.profile.model_dump(), self.state_dict())

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        config, tensors = load_model(Path(folder), KIND, VERSION)
        with building_from(Path(folder)):
            return cls.from_tensors(Profile.model_validate(config), tensors)
