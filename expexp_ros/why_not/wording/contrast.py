"""Say how one source of reward differs between the two ways, from what the rollouts show."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median_low
from typing import NamedTuple

import numpy as np

from expexp_ros.why_not.findings import Findings
from expexp_ros.why_not.rollouts.rollout import Rollout
from expexp_ros.why_not.wording.phrases import (
    contrast_steps,
    describe_consequence,
    describe_delay,
    spell_times,
)

NEARLY_ALWAYS = 0.8


@dataclass(frozen=True)
class Occurrences:
    """How often and how soon a source pays out in a set of rollouts."""

    happened: np.ndarray
    """One flag for each rollout."""
    first: int
    count: int
    """The median step of the first time and the median number of times, where it happened."""

    @property
    def chance(self) -> float:
        return np.count_nonzero(self.happened) / len(self.happened)


class Consequence(NamedTuple):
    """A reward or a penalty that nearly always comes on one way."""

    source: int
    words: str
    step: int


def describe_contrast(findings: Findings, source: int) -> str:
    """Complete "If I were to do as you say, I would ..." for one source."""
    comparison = findings.comparison
    pairs = findings.pairs
    profile = findings.agent.predictors.profile
    gain = profile.lowest[source] >= 0 or (
        profile.highest[source] > 0 and comparison.mine[source] + comparison.yours[source] > 0
    )
    words = describe_consequence(findings.agent.problem, profile.sources[source], gain)
    more = bool(comparison.shares[source] < 0) == gain
    if pairs is not None:
        mine = _count_occurrences(pairs.mine, source, gain)
        yours = _count_occurrences(pairs.yours, source, gain)
        observed = _describe_observed(words, more, mine, yours, pairs.exact)
        if observed:
            return observed
    if gain:
        return f"be {'quicker or more' if more else 'slower or less'} likely to {words}"
    return f"run {'more' if more else 'less'} risk that I {words}"


def find_consequences(
    findings: Findings, rollouts: Sequence[Rollout], within: int | None = None
) -> list[Consequence]:
    """List what nearly always happens, in order. A penalty on most steps is left out."""
    length = median_low(len(rollout.actions[:within]) for rollout in rollouts)
    found = []
    for source, name in enumerate(findings.agent.predictors.profile.sources):
        for gain in (True, False):
            occurrences = _count_occurrences(rollouts, source, gain, within)
            routine = not gain and occurrences.count > max(1, length // 2)
            if occurrences.chance >= NEARLY_ALWAYS and not routine:
                words = describe_consequence(findings.agent.problem, name, gain)
                found.append(Consequence(source, words, occurrences.first))
    return sorted(found, key=lambda consequence: consequence.step)


def _count_occurrences(
    rollouts: Sequence[Rollout], source: int, gain: bool, within: int | None = None
) -> Occurrences:
    sign = 1 if gain else -1
    steps = [(sign * rollout.rewards[:within, source] > 0).nonzero()[0] for rollout in rollouts]
    hits = [paid for paid in steps if len(paid)]
    return Occurrences(
        happened=np.array([len(paid) > 0 for paid in steps]),
        first=median_low([int(paid[0]) + 1 for paid in hits] or [0]),
        count=median_low([len(paid) for paid in hits] or [0]),
    )


def _describe_observed(
    words: str, more: bool, mine: Occurrences, yours: Occurrences, exact: bool
) -> str:
    """Tell a difference in chance, count or timing, if one points the same way as the returns.

    `more` says that by the returns, the user's way has more of the source.
    """
    high, low = (yours, mine) if more else (mine, yours)
    likely = "" if exact else "most likely "
    about = "" if exact else "about "
    if high.chance >= NEARLY_ALWAYS and low.chance <= 1 - NEARLY_ALWAYS:
        if more:
            return f"{likely}{words} {describe_delay(yours.first, exact)}"
        return f"{likely}not {words}"
    # McNemar's test, at two standard errors.
    extra = high.happened.sum() - low.happened.sum()
    discordant = np.count_nonzero(high.happened != low.happened)
    if extra > 2 * np.sqrt(discordant):
        return (
            f"be {'more' if more else 'less'} likely to {words} ({yours.happened.sum()} of "
            f"{len(yours.happened)} trials, against {mine.happened.sum()} my way)"
        )
    if min(high.chance, low.chance) < NEARLY_ALWAYS:
        return ""
    if high.count > max(low.count, 3):
        return f"{words} on {about}{contrast_steps(yours.count, mine.count)}"
    if high.count > low.count:
        return f"{words} {about}{spell_times(yours.count)} instead of {spell_times(mine.count)}"
    if high.first < low.first:
        return f"{words} in {about}{contrast_steps(yours.first, mine.first)}"
    return ""
