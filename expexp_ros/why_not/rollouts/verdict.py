"""Weigh the agent's way against the one asked about."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from expexp_ros.why_not.agent import Agent
from expexp_ros.why_not.answer import Verdict
from expexp_ros.why_not.rollouts.pairs import Rollout, Trials

MIN_FAMILIARITY = 3.0
"""With fewer training steps like the one in question, the predictors alone give no verdict."""


@dataclass(frozen=True)
class Comparison:
    """Each source's expected discounted reward on both ways, and how sure the difference is."""

    mine: np.ndarray
    yours: np.ndarray
    error: float = 0.0
    """The standard error of `gap`."""
    errors: np.ndarray | float = 0.0
    """The standard error of each of `shares`."""

    @property
    def shares(self) -> np.ndarray:
        return self.mine - self.yours

    @property
    def gap(self) -> float:
        """How much better the agent's way is."""
        return float(self.shares.sum())

    @property
    def sure(self) -> bool:
        return abs(self.gap) >= 2 * self.error


def compare(agent: Agent, trials: Trials, predicted: Comparison | None = None) -> Comparison:
    """Add rollouts until it is clear which way is better, or that neither is."""
    while True:
        comparison = measure(agent, trials)
        if predicted is not None:
            comparison = _blend(comparison, predicted, agent.predictors.profile.gap_error)
        margin = abs(abs(comparison.gap) - agent.tolerance / 2)
        if margin > 3 * comparison.error or not trials.double():
            return comparison


def measure(agent: Agent, trials: Trials) -> Comparison:
    """The mean returns of the rollouts so far."""
    profile = agent.predictors.profile
    mine, yours = (
        np.array([run.returns(profile.gamma) for run in runs])
        for runs in (trials.mine, trials.yours)
    )
    if trials.exact:
        return Comparison(mine[0], yours[0])
    count, shares = len(mine), mine - yours
    # A rare penalty may not have come up yet, so count one as if it had.
    unseen = (min(profile.lowest) / count) ** 2
    error = np.sqrt(shares.sum(1).var(ddof=1) / count + unseen)
    errors = shares.std(0, ddof=1) / np.sqrt(count)
    return Comparison(mine.mean(0), yours.mean(0), float(error), errors)


def _blend(measured: Comparison, predicted: Comparison, error: float | None) -> Comparison:
    """Weight both estimates by their precision. Rollouts that contradict the predictors win."""
    if error is None or abs(measured.gap - predicted.gap) >= 3 * np.hypot(measured.error, error):
        return measured
    weight = error**2 / (error**2 + measured.error**2)
    return Comparison(
        weight * measured.mine + (1 - weight) * predicted.mine,
        weight * measured.yours + (1 - weight) * predicted.yours,
        np.sqrt(weight) * measured.error,
        np.sqrt(weight) * measured.errors,
    )


def judge(comparison: Comparison, tolerance: float) -> Verdict:
    """The verdict that the returns support."""
    gap, error = comparison.gap, comparison.error
    # Among few rollouts, one freak outcome gives a gap of about one large standard error.
    if error > tolerance and abs(gap) < error * (2 if error > 4 * tolerance else 1):
        return Verdict.TOO_LITTLE_EXPERIENCE
    if abs(gap) <= max(tolerance - 2 * error, tolerance / 2):
        return Verdict.EQUALLY_GOOD
    return Verdict.MY_WAY_BETTER if gap > 0 else Verdict.YOUR_WAY_BETTER


def mostly_stuck(runs: Sequence[Rollout]) -> bool:
    return 2 * sum(run.stuck for run in runs) > len(runs)
