"""Put checked findings into words. Every clause stands on a measured or predicted number."""

from collections.abc import Sequence

import numpy as np

from expexp_ros.why_not.answer import Verdict
from expexp_ros.why_not.findings import Findings
from expexp_ros.why_not.rollouts.pairs import Rollout, Trials
from expexp_ros.why_not.rollouts.verdict import mostly_stuck
from expexp_ros.why_not.wording.conditions import local_influences
from expexp_ros.why_not.wording.contrast import contrast, expected_events
from expexp_ros.why_not.wording.phrases import doing, listed, steps, when

ONE_STEP_AWAY = 0.75
"""Of a source's largest reward. Its influence is about 1 a step away, and 0.5 two steps away."""
FAINT = 0.1


def word_aggregated(findings: Findings) -> str:
    """Compare the two whole paths."""
    parts = [_caveat(findings), _cause(findings), _verdict(findings), _near_miss(findings)]
    return " ".join(filter(None, parts))


def word_local(findings: Findings) -> str:
    """Add what comes next on each path."""
    return " ".join(filter(None, [word_aggregated(findings), _next_steps(findings)]))


def _caveat(findings: Findings) -> str:
    if findings.trials is not None:
        return ""
    first = ", and I can judge only the first step" if len(findings.asked) > 1 else ""
    return f"I cannot try this out, so I go by experience alone{first}."


def _ways(findings: Findings) -> tuple[str, str]:
    problem, asked = findings.agent.problem, findings.asked
    if findings.trials is None:
        asked = asked[:1]
    elif asked[0] == findings.chosen and findings.verdict != Verdict.SAME_CHOICE:
        return "follow my own route", doing(problem, asked)
    return doing(problem, [findings.chosen]), doing(problem, asked)


def _cause(findings: Findings) -> str:
    if findings.cause is None:
        return ""
    (mine, yours), name = _ways(findings), findings.cause.source
    if findings.cause.changes_choice:
        return f"I chose to {mine} because of the {name}: without the {name}, I would {yours}."
    return f"It is worse to {yours} because of the {name}."


def _verdict(findings: Findings) -> str:
    (mine, yours), trials, verdict = _ways(findings), findings.trials, findings.verdict
    if verdict == Verdict.SAME_CHOICE:
        outlook = trials and _outlook(findings, trials, trials.mine)
        return f"I did choose to {yours}." + (f" I expect to {outlook}." if outlook else "")
    if verdict == Verdict.TOO_LITTLE_EXPERIENCE:
        if trials is None and findings.asked[0] == findings.chosen:
            return f"There we agree: I did choose to {mine}."
        if trials is None:
            return f"I have too little experience here to tell whether to {yours} or to {mine}."
        return (
            f"I cannot tell whether it is better to {yours} or to {mine}: "
            f"in {len(trials.mine)} trials of each, luck mattered more than the choice."
        )
    if verdict == Verdict.WOULD_GET_STUCK:
        usually = "" if trials and trials.exact else "most likely "
        return f"If I were to {yours}, I would {usually}get stuck, repeating the same steps."
    if verdict == Verdict.EQUALLY_GOOD:
        it = "As things are, it" if findings.cause else "It"
        return f"{it} would be about as good to {yours} as to {mine}. {_tie(findings)}".strip()
    probably = "" if trials is not None and findings.comparison.sure else "probably "
    if verdict == Verdict.YOUR_WAY_BETTER:
        return f"You are {probably}right: it is better to {yours}. {_differences(findings)}".strip()
    return f"{_differences(findings)} It is {probably}better to {mine}.".strip()


def _outlook(findings: Findings, trials: Trials, runs: Sequence[Rollout]) -> str:
    """The biggest thing that nearly always happens, and when."""
    peaks = findings.agent.predictors.profile.peaks
    events = expected_events(findings, runs)
    if not events:
        return ""
    _, words, step = max(events, key=lambda event: peaks[event[0]])
    return f"{words} {when(step, trials.exact)}"


def _tie(findings: Findings) -> str:
    if trials := findings.trials:
        if mostly_stuck(trials.mine) and mostly_stuck(trials.yours):
            return "Either way I would get stuck."
        outlook = _outlook(findings, trials, trials.mine)
        if outlook and outlook == _outlook(findings, trials, trials.yours):
            return f"Either way I expect to {outlook}."
    return ""


def _differences(findings: Findings) -> str:
    """The two sources that most favour the verdict, after the one that most speaks against it."""
    comparison, trials = findings.comparison, findings.trials
    support = comparison.shares * np.sign(comparison.gap)
    clear = np.abs(support) > np.maximum(1.5 * comparison.errors, abs(comparison.gap) / 5)
    order = [index for index in np.argsort(-support) if clear[index]]
    # A penalty is told first, since it is often why a reward is missed.
    leading = sorted(order[:2], key=lambda index: comparison.yours[index] >= 0)
    reasons = [contrast(findings, index) for index in leading if support[index] > 0]
    text = f"I would {listed(reasons)}" if reasons else ""
    if reasons and support[order[-1]] < 0:
        text = f"I would {contrast(findings, order[-1])}, but {text}"
    if trials and len(findings.asked) == 1 and _goes_nowhere(trials):
        text = findings.agent.problem.no_effect + (f", and {text}" if text else "")
    return f"If I were to {_ways(findings)[1]}, {text}." if text else ""


def _goes_nowhere(trials: Trials) -> bool:
    """The action asked about shows nothing new, and pays or costs nothing that mine does not."""
    return all(
        len(yours.actions) > 1
        and np.array_equal(yours.observations[0], yours.observations[1])
        and not (yours.rewards[0] * (yours.rewards[0] != mine.rewards[0])).any()
        for mine, yours in zip(trials.mine, trials.yours, strict=True)
    )


def near_misses(findings: Findings) -> list[str]:
    """The removable hazards that only the user's path comes within a step of, without touching."""
    if findings.trials is None or findings.verdict != Verdict.MY_WAY_BETTER:
        return []
    profile = findings.agent.predictors.profile
    mine, yours = np.array([path.max(0) for path in findings.influences]) / profile.peaks
    near = profile.harmful & (yours > ONE_STEP_AWAY) & (mine < ONE_STEP_AWAY)
    if near.any():
        near &= np.mean([run.rewards.any(0) for run in findings.trials.yours], 0) <= 0.5
    names = [profile.sources[index] for index in np.flatnonzero(near)]
    return [name for name in names if name in findings.agent.problem.removals]


def _near_miss(findings: Findings) -> str:
    names = [f"the {name}" for name in near_misses(findings)]
    return f"Your way also comes within a step of {listed(names)}." if names else ""


def _next_steps(findings: Findings) -> str:
    """The events of both segments, or failing any, the nearest influences on a common scale."""
    trials, length = findings.trials, findings.segment
    if trials is None or findings.verdict == Verdict.SAME_CHOICE:
        return ""
    mine, yours = (
        listed([words for _, words, _ in expected_events(findings, runs, length)])
        for runs in (trials.mine, trials.yours)
    )
    opening = f"Over the next {steps(length)}, I expect to"
    if mine and yours:
        both = "either way" if mine == yours else f"my way, and to {yours} your way"
        return f"{opening} {mine} {both}."
    if mine or yours:
        only = "my way; your way" if mine else "your way; my way"
        return f"{opening} {mine or yours} {only}, not in that time."
    profile = findings.agent.predictors.profile
    scaled = [path[:length] / profile.peaks for path in findings.influences]
    mine, yours = (
        listed([f"the {profile.sources[i]}" for i in top if path[:, i].max() > FAINT])
        for top, path in zip(local_influences(*scaled), scaled, strict=True)
    )
    if mine == yours or not (mine and yours):
        return ""
    return f"From experience, my way leads towards {mine} next, and your way towards {yours}."
