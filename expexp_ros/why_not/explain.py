"""Answer one question about one state."""

import math
from collections.abc import Sequence

import numpy as np

from expexp_ros.errors import ExpexpError, require_known
from expexp_ros.why_not import answer
from expexp_ros.why_not.agent import Agent
from expexp_ros.why_not.answer import Answer, Path, Verdict
from expexp_ros.why_not.episode import Episode
from expexp_ros.why_not.findings import Findings
from expexp_ros.why_not.rollouts.causes import explain_gap, intervene
from expexp_ros.why_not.rollouts.pairs import Trials, typical
from expexp_ros.why_not.rollouts.verdict import (
    MIN_FAMILIARITY,
    Comparison,
    compare,
    judge,
    measure,
    mostly_stuck,
)
from expexp_ros.why_not.wording import conditions
from expexp_ros.why_not.wording import sentences as wording

_WORDINGS = {
    "aggregated": wording.word_aggregated,
    "local": wording.word_local,
    "heatmap": conditions.word_heat_map,
    "q_values": conditions.word_q_values,
    "paper": conditions.word_paper,
    "paper_local": conditions.word_paper_local,
}
_CHECKED = ("aggregated", "local")


def investigate(
    agent: Agent, observation: np.ndarray, start: Episode | None, chosen: int, asked: Sequence[int]
) -> Findings:
    """Compare the action `chosen` with the actions `asked`.

    `start` is the state, which stays as it is. Without one, only the predictors are asked.
    """
    trials, cause, problem = None, None, agent.problem
    if start is None:
        comparison = _predicted(agent, observation, chosen, asked[0])
        verdict = judge(comparison, agent.tolerance / 2)
        if asked[0] == chosen:
            verdict = Verdict.SAME_CHOICE if len(asked) == 1 else Verdict.TOO_LITTLE_EXPERIENCE
        elif agent.predictors.familiarity(observation)[[chosen, asked[0]]].min() < MIN_FAMILIARITY:
            verdict = Verdict.TOO_LITTLE_EXPERIENCE
    else:
        trials = Trials(agent, start, chosen, asked)
        if 2 * sum(run.starts_with(asked) for run in trials.mine) > len(trials.mine):
            comparison, verdict = measure(agent, trials), Verdict.SAME_CHOICE
        else:
            helpful = len(asked) == 1 and not trials.exact
            predicted = _predicted(agent, observation, chosen, asked[0]) if helpful else None
            comparison = compare(agent, trials, predicted)
            verdict = judge(comparison, agent.tolerance)
            # Nothing in the world is to blame for an action that the policy did not choose.
            if agent.act(observation[None])[0] == chosen:
                cause = intervene(agent, start, asked, problem.removals, problem.decoys)
        if verdict == Verdict.MY_WAY_BETTER and mostly_stuck(trials.yours) > mostly_stuck(
            trials.mine
        ):
            verdict = Verdict.WOULD_GET_STUCK
    if cause is None and verdict == Verdict.MY_WAY_BETTER and comparison.sure:
        cause = explain_gap(agent, comparison, start, chosen, asked)
    return Findings(agent, observation, chosen, asked, trials, comparison, verdict, cause)


def _predicted(agent: Agent, observation: np.ndarray, chosen: int, asked: int) -> Comparison:
    values = agent.predictors.predict(observation[None]).values[0]
    return Comparison(values[:, chosen], values[:, asked])


def explain(
    agent: Agent,
    observation: np.ndarray,
    start: Episode | None,
    chosen: int,
    asked: Sequence[int],
    mode: str = "",
) -> Answer:
    """Investigate, and word the findings in one of `answer.MODES` or the problem's own."""
    mode = require_known("mode", mode or agent.problem.mode, answer.MODES)
    if start is None and agent.problem.needs_rollouts:
        raise ExpexpError(
            "The state of that choice cannot be rebuilt, and this agent's predictors are not "
            "reliable enough to answer alone."
        )
    maps: tuple[answer.HeatMap, ...] = ()
    if mode == "heatmap":
        if start is None:
            raise ExpexpError("A heat map needs an environment that can be copied and replayed.")
        maps = conditions.heat_maps(agent, start)
    findings = investigate(agent, observation, start, chosen, asked)
    paths = _path(findings, 0), _path(findings, 1)
    return Answer(
        _WORDINGS[mode](findings),
        findings.verdict.value,
        findings.cause.source if findings.cause and mode in _CHECKED else "",
        answer.PREDICTORS if start is None else answer.ROLLOUTS,
        mode,
        agent.predictors.profile.sources,
        *paths,
        maps,
    )


def _path(findings: Findings, side: int) -> Path:
    actions, points = [(findings.chosen, findings.asked[0])[side]], []
    if trials := findings.trials:
        run = typical((trials.mine, trials.yours)[side])
        actions, points = run.actions, run.points
    values = (findings.comparison.mine, findings.comparison.yours)[side]
    influences = findings.influences[side].mean(0).tolist()
    if not math.isfinite(values.sum() + sum(influences)):
        raise ExpexpError("The predictors give no finite values for that observation.")
    return Path(
        tuple(findings.agent.problem.action_names[action] for action in actions),
        tuple((float(x), float(y)) for x, y in points),
        float(values.sum()),
        tuple(values.tolist()),
        tuple(influences),
    )
