"""The paper's own explanations and its baselines, kept for studies. They are not checked."""

import numpy as np

from expexp_ros.errors import ExpexpError
from expexp_ros.why_not.agent import Agent
from expexp_ros.why_not.answer import HeatMap
from expexp_ros.why_not.episode import Episode, stack_frames
from expexp_ros.why_not.findings import Findings
from expexp_ros.why_not.rollouts.pairs import typical
from expexp_ros.why_not.wording.phrases import doing, listed

SIMILAR = 0.001
"""Mean influences that differ by less than this share of the source's reward are left out."""


def dominance(mine: np.ndarray, yours: np.ndarray, peaks: np.ndarray) -> np.ndarray:
    """Section 3.2, aggregated: +1 for a source that dominates on the user's path, -1 on the
    agent's, 0 if similar. Both paths hold influences by step and source."""
    difference = yours.mean(0) - mine.mean(0)
    return np.sign(difference) * (np.abs(difference) > SIMILAR * peaks)


def local_influences(mine: np.ndarray, yours: np.ndarray) -> tuple[list[int], list[int]]:
    """Section 3.2, local: the sources that lead at some step of each segment. If these are the
    same for both, the three with the highest mean."""
    first, second = (list(dict.fromkeys(path.argmax(1).tolist())) for path in (mine, yours))
    if set(first) == set(second):
        first, second = (np.argsort(-path.mean(0))[:3].tolist() for path in (mine, yours))
    return first, second


def word_paper(findings: Findings) -> str:
    profile, (mine, yours) = findings.agent.predictors.profile, _ways(findings)
    sentences = []
    for name, harmful, side in zip(
        profile.sources,
        profile.harmful,
        dominance(*findings.influences, profile.peaks),
        strict=True,
    ):
        if side:
            winner = mine if (side > 0) == harmful else yours
            sentences.append(
                f"If I were to {yours}, I would be {'more' if side > 0 else 'less'} under the "
                f"influence of the {name}; it feels {'safer' if harmful else 'better'} to {winner}."
            )
    return " ".join(sentences) or f"It feels the same to {yours} as to {mine}."


def word_paper_local(findings: Findings) -> str:
    sources, (mine, yours) = findings.agent.predictors.profile.sources, _ways(findings)
    first, second = (
        listed([f"the {sources[index]}" for index in top])
        for top in local_influences(*(path[: findings.segment] for path in findings.influences))
    )
    return f"If I {mine}, my mind is on {first}. If I were to {yours}, it would be on {second}."


def word_q_values(findings: Findings) -> str:
    mine, yours = _ways(findings)
    if trials := findings.trials:
        paths = (np.array(typical(runs).observations) for runs in (trials.mine, trials.yours))
        first, second = (findings.agent.values(path).mean() for path in paths)
    else:
        first, second = findings.comparison.mine.sum(), findings.comparison.yours.sum()
    return f"My average value is {first:.2f} if I {mine}, and {second:.2f} if I {yours}."


def word_heat_map(findings: Findings) -> str:
    return "The map shows how much reward I expect from each place."


def heat_maps(agent: Agent, start: Episode) -> tuple[HeatMap, ...]:
    """The agent's value and each source's influence, at best over the headings in each place."""
    problem = agent.problem
    if problem.survey is None:
        raise ExpexpError("This agent has no heat maps: its problem has no survey function.")
    points, seen = zip(*problem.survey(start.copy().env), strict=True)
    observations = np.array([stack_frames([problem.flatten(one)], agent.frames) for one in seen])
    nearness = agent.predictors.nearness(observations).max(2).clip(0)
    places, place_of = np.unique(points, axis=0, return_inverse=True)
    best = np.full((len(places), 1 + nearness.shape[1]), -np.inf)
    np.maximum.at(best, place_of.ravel(), np.column_stack([agent.values(observations), nearness]))
    cells = tuple(map(tuple, places.tolist()))
    names = ("value", *agent.predictors.profile.sources)
    return tuple(
        HeatMap(name, cells, tuple(values))
        for name, values in zip(names, best.T.tolist(), strict=True)
    )


def _ways(findings: Findings) -> tuple[str, str]:
    problem = findings.agent.problem
    return doing(problem, [findings.chosen]), doing(problem, findings.asked)
