"""Section 5.6 of the paper: do the predictors, added up, choose as the agent does?"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.svm import SVC

from expexp_ros.agents.exact_returns import ExactReturns
from expexp_ros.evaluation.why_not.tally import Influence, Tally, signs_of
from expexp_ros.why_not.agent import Agent

THRESHOLDS = (0.1, 0.2, 0.5)
MAX_SVM_STATES = 4000


@dataclass(frozen=True)
class States:
    """Observations, the agent's action for each, and every action's exact return."""

    observations: np.ndarray
    choices: np.ndarray
    returns: np.ndarray

    @classmethod
    def gather(cls, picks: Sequence[tuple[ExactReturns, int, int]]) -> Self:
        """Each pick is a world's reference, a step of the episode and a row."""
        return cls(
            np.array([reference.observations[row] for reference, _, row in picks]),
            np.array([reference.choices[row] for reference, _, row in picks]),
            np.array([reference.returns[step, row] for reference, step, row in picks]),
        )

    def agree(self, guesses: np.ndarray, tolerance: float) -> np.ndarray:
        rows = np.arange(len(guesses))
        guessed = self.returns[rows, guesses]
        chosen = self.returns[rows, self.choices]
        gaps = guessed - chosen
        return np.abs(gaps) <= tolerance


def score_agreement(
    tally: Tally, agent: Agent, paper: Influence, states: States, where: str
) -> None:
    """Direct aggregation, beside the ceiling that the agent's own mistakes set."""
    for method, totals in (
        ("", agent.predictors.predict(states.observations).values.sum(1)),
        (", exact ceiling", states.returns),
        (", paper", signs_of(agent) @ paper(states.observations)),
    ):
        tally.add(f"agreement {where}{method}", *states.agree(totals.argmax(1), agent.tolerance))


def score_classifier(tally: Tally, agent: Agent, paper: Influence, states: States) -> None:
    """An RBF SVM on the influences, fitted on the first worlds and scored on the last, and
    direct aggregation in the states where some influence passes a threshold."""
    half = len(states.choices) // 2
    fitted = slice(min(half, MAX_SVM_STATES))
    for method, influences in (
        ("", agent.predictors.predict(states.observations).values),
        (", paper", paper(states.observations) * signs_of(agent)[:, None]),
    ):
        features = influences.reshape(len(influences), -1)
        guesses = SVC(kernel="rbf").fit(features[fitted], states.choices[fitted]).predict(features)
        tally.add(f"agreement by SVM{method}", *states.agree(guesses, agent.tolerance)[half:])
        direct = states.agree(influences.sum(1).argmax(1), agent.tolerance)
        for threshold in THRESHOLDS:
            strong = np.abs(features).max(1) > threshold
            tally.add(f"agreement above {threshold}{method}", *direct[strong])
