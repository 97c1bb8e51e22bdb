"""Say how one source of reward differs between the two ways, from what the rollouts show."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median_low
from typing import Self

import numpy as np

from expexp_ros.why_not.findings import Findings
from expexp_ros.why_not.rollouts.pairs import Rollout
from expexp_ros.why_not.wording.phrases import consequence, steps_instead, times, when

NEARLY_ALWAYS = 0.8


@dataclass(frozen=True)
class Events:
    """How often and how soon a source pays out in a set of rollouts."""

    happened: np.ndarray
    """One flag for each rollout."""
    first: int
    count: int
    """The median step of the first time and the median number of times, where it happened."""

    @classmethod
    def of(
        cls, runs: Sequence[Rollout], source: int, gain: bool, within: int | None = None
    ) -> Self:
        sign = 1 if gain else -1
        hits = [(sign * run.rewards[:within, source] > 0).nonzero()[0] for run in runs]
        some = [hit for hit in hits if len(hit)]
        return cls(
            np.array([len(hit) > 0 for hit in hits]),
            median_low([int(hit[0]) + 1 for hit in some] or [0]),
            median_low([len(hit) for hit in some] or [0]),
        )

    @property
    def chance(self) -> float:
        return np.count_nonzero(self.happened) / len(self.happened)


def contrast(findings: Findings, source: int) -> str:
    """Completes "If I were to do as you say, I would ..."."""
    comparison, trials = findings.comparison, findings.trials
    profile = findings.agent.predictors.profile
    gain = profile.lowest[source] >= 0 or (
        profile.highest[source] > 0 and comparison.mine[source] + comparison.yours[source] > 0
    )
    words = consequence(findings.agent.problem, profile.sources[source], gain)
    more = bool(comparison.shares[source] < 0) == gain
    if trials is not None:
        mine, yours = (Events.of(runs, source, gain) for runs in (trials.mine, trials.yours))
        if seen := _seen_difference(words, more, mine, yours, trials.exact):
            return seen
    if gain:
        return f"be {'quicker or more' if more else 'slower or less'} likely to {words}"
    return f"run {'more' if more else 'less'} risk that I {words}"


def _seen_difference(words: str, more: bool, mine: Events, yours: Events, exact: bool) -> str:
    """A difference in chance, count or timing that points the same way as the returns."""
    high, low = (yours, mine) if more else (mine, yours)
    likely, about = ("", "") if exact else ("most likely ", "about ")
    if high.chance >= NEARLY_ALWAYS and low.chance <= 1 - NEARLY_ALWAYS:
        return f"{likely}{words} {when(yours.first, exact)}" if more else f"{likely}not {words}"
    extra = high.happened.sum() - low.happened.sum()
    if extra > 2 * np.sqrt((high.happened != low.happened).sum()):
        return (
            f"be {'more' if more else 'less'} likely to {words} ({yours.happened.sum()} of "
            f"{len(yours.happened)} trials, against {mine.happened.sum()} my way)"
        )
    if min(high.chance, low.chance) < NEARLY_ALWAYS:
        return ""
    if high.count > max(low.count, 3):
        return f"{words} on {about}{steps_instead(yours.count, mine.count)}"
    if high.count > low.count:
        return f"{words} {about}{times(yours.count)} instead of {times(mine.count)}"
    if high.first < low.first:
        return f"{words} in {about}{steps_instead(yours.first, mine.first)}"
    return ""


def expected_events(
    findings: Findings, runs: Sequence[Rollout], within: int | None = None
) -> list[tuple[int, str, int]]:
    """What nearly always happens, in order: the source, its words and the step.

    A source that pays out on most steps is no event.
    """
    profile, found = findings.agent.predictors.profile, []
    length = median_low(len(run.actions[:within]) for run in runs)
    for source, name in enumerate(profile.sources):
        for gain in (True, False):
            events = Events.of(runs, source, gain, within)
            routine = not gain and events.count > max(1, length // 2)
            if events.chance >= NEARLY_ALWAYS and not routine:
                words = consequence(findings.agent.problem, name, gain)
                found.append((source, words, events.first))
    return sorted(found, key=lambda event: event[2])
