"""Weigh the agent's way against the one asked about."""

from dataclasses import dataclass

import numpy as np

from expexp_ros.why_not.agent import Agent
from expexp_ros.why_not.answer import Verdict
from expexp_ros.why_not.rollouts.pairs import PairedRollouts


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
        """Each source's part of `gap`."""
        return self.mine - self.yours

    @property
    def gap(self) -> float:
        """How much better the agent's way is."""
        return float(self.shares.sum())

    @property
    def significant(self) -> bool:
        """Whether the gap is at least two standard errors."""
        return abs(self.gap) >= 2 * self.error


def compare(agent: Agent, pairs: PairedRollouts, predicted: Comparison | None = None) -> Comparison:
    """Add rollouts until it is clear which way is better, or that neither is."""
    while True:
        comparison = measure(agent, pairs)
        if predicted is not None:
            comparison = _blend(comparison, predicted, agent.predictors.profile.gap_error)
        margin = abs(abs(comparison.gap) - agent.tolerance / 2)
        if margin > 3 * comparison.error or not pairs.double():
            return comparison


def measure(agent: Agent, pairs: PairedRollouts) -> Comparison:
    """Average the returns of the rollouts so far."""
    profile = agent.predictors.profile
    mine, yours = (
        np.array([rollout.returns(profile.gamma) for rollout in way])
        for way in (pairs.mine, pairs.yours)
    )
    if pairs.exact:
        return Comparison(mine[0], yours[0])
    count = len(mine)
    shares = mine - yours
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
    """Give the verdict that the returns support. Gaps within `tolerance` are ties."""
    gap = comparison.gap
    error = comparison.error
    # Among few rollouts, one freak outcome gives a gap of about one large standard error.
    noise = 2 * error if error > 4 * tolerance else error
    if error > tolerance and abs(gap) < noise:
        return Verdict.TOO_LITTLE_EXPERIENCE
    if abs(gap) <= max(tolerance - 2 * error, tolerance / 2):
        return Verdict.EQUALLY_GOOD
    return Verdict.MY_WAY_BETTER if gap > 0 else Verdict.YOUR_WAY_BETTER
