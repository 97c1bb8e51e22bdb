"""Section 5.6 of the paper: do the predictors, added up, choose as the agent does?"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from sklearn.svm import SVC

from expexp_ros.agents.exact_returns import ExactReturns
from expexp_ros.evaluation.why_not.paper import Influence, source_signs
from expexp_ros.evaluation.why_not.tally import Tally
from expexp_ros.why_not.agent import Agent

THRESHOLDS = (0.1, 0.2, 0.5)
MAX_SVM_STATES = 4000


class GridState(NamedTuple):
    """One pose of a solved world, by its row, at one step of the episode."""

    world: ExactReturns
    step: int
    row: int


@dataclass(frozen=True)
class StateSample:
    """States to score on: their observations, the agent's actions, and every action's return."""

    observations: np.ndarray
    choices: np.ndarray
    returns: np.ndarray

    @classmethod
    def gather(cls, states: Sequence[GridState]) -> Self:
        return cls(
            np.array([world.observations[row] for world, _, row in states]),
            np.array([world.choices[row] for world, _, row in states]),
            np.array([world.returns[step, row] for world, step, row in states]),
        )

    def agree(self, guesses: np.ndarray, tolerance: float) -> np.ndarray:
        """Flag the states in which the guess is the agent's action, or ties with it."""
        rows = np.arange(len(guesses))
        guessed = self.returns[rows, guesses]
        chosen = self.returns[rows, self.choices]
        gaps = guessed - chosen
        return np.abs(gaps) <= tolerance


def score_agreement(
    tally: Tally, agent: Agent, paper: Influence, states: StateSample, where: str
) -> None:
    """Score direct aggregation, beside the ceiling that the agent's own mistakes set."""
    for method, totals in (
        ("", agent.predictors.predict(states.observations).values.sum(1)),
        (", exact ceiling", states.returns),
        (", paper", source_signs(agent) @ paper(states.observations)),
    ):
        tally.add(f"agreement {where}{method}", states.agree(totals.argmax(1), agent.tolerance))


def score_classifier(tally: Tally, agent: Agent, paper: Influence, states: StateSample) -> None:
    """Score an RBF SVM on the influences, and direct aggregation where some influence is strong.

    The SVM is fitted on the first half of the states, and scored on the second.
    """
    half = len(states.choices) // 2
    fitted = slice(min(half, MAX_SVM_STATES))
    for method, influences in (
        ("", agent.predictors.predict(states.observations).values),
        (", paper", paper(states.observations) * source_signs(agent)[:, None]),
    ):
        features = influences.reshape(len(influences), -1)
        guesses = SVC(kernel="rbf").fit(features[fitted], states.choices[fitted]).predict(features)
        tally.add(f"agreement by SVM{method}", states.agree(guesses, agent.tolerance)[half:])
        direct = states.agree(influences.sum(1).argmax(1), agent.tolerance)
        for threshold in THRESHOLDS:
            strong = np.abs(features).max(1) > threshold
            tally.add(f"agreement above {threshold}{method}", direct[strong])
