"""The paper's own explanations and its baselines, kept for studies. They are not checked."""

import numpy as np

from expexp_ros.why_not.findings import Findings
from expexp_ros.why_not.rollouts.rollout import pick_typical
from expexp_ros.why_not.wording.phrases import describe_actions, join_with_and

SIMILAR = 0.001
"""Mean influences that differ by less than this share of the source's reward are left out."""


def compare_influences(mine: np.ndarray, yours: np.ndarray, peaks: np.ndarray) -> np.ndarray:
    """Apply the aggregated rule of section 3.2 to two paths' influences, by step and source.

    Gives +1 for a source that dominates on the user's path, -1 on the agent's, and 0 if similar.
    """
    difference = yours.mean(0) - mine.mean(0)
    return np.where(np.abs(difference) > SIMILAR * peaks, np.sign(difference), 0)


def find_leading_sources(mine: np.ndarray, yours: np.ndarray) -> tuple[list[int], list[int]]:
    """Apply the local rule of section 3.2: the sources that lead at some step of each segment.

    If these are the same for both, gives the three with the highest mean.
    """
    my_leaders, your_leaders = (
        list(dict.fromkeys(path.argmax(1).tolist())) for path in (mine, yours)
    )
    if set(my_leaders) != set(your_leaders):
        return my_leaders, your_leaders
    return np.argsort(-mine.mean(0))[:3].tolist(), np.argsort(-yours.mean(0))[:3].tolist()


def word_paper(findings: Findings) -> str:
    """Give a sentence for each source whose mean influence differs between the paths."""
    profile = findings.agent.predictors.profile
    mine, yours = _describe_ways(findings)
    my_influences, your_influences = findings.influences
    sides = compare_influences(my_influences, your_influences, profile.peaks)
    sentences = []
    for name, harmful, side in zip(profile.sources, profile.harmful, sides, strict=True):
        if side:
            winner = mine if (side > 0) == harmful else yours
            sentences.append(
                f"If I were to {yours}, I would be {'more' if side > 0 else 'less'} under the "
                f"influence of the {name}; it feels {'safer' if harmful else 'better'} to {winner}."
            )
    return " ".join(sentences) or f"It feels the same to {yours} as to {mine}."


def word_paper_local(findings: Findings) -> str:
    """Name the leading sources of the next few steps of each path."""
    sources = findings.agent.predictors.profile.sources
    mine, yours = _describe_ways(findings)
    my_segment, your_segment = (path[: findings.segment] for path in findings.influences)
    my_sources, your_sources = (
        join_with_and([f"the {sources[index]}" for index in leaders])
        for leaders in find_leading_sources(my_segment, your_segment)
    )
    return (
        f"If I {mine}, my mind is on {my_sources}. "
        f"If I were to {yours}, it would be on {your_sources}."
    )


def word_q_values(findings: Findings) -> str:
    """Give the agent's mean value along each path."""
    mine, yours = _describe_ways(findings)
    if findings.pairs:
        my_value, your_value = (
            findings.agent.values(np.array(pick_typical(rollouts).observations)).mean()
            for rollouts in (findings.pairs.mine, findings.pairs.yours)
        )
    else:
        my_value = findings.comparison.mine.sum()
        your_value = findings.comparison.yours.sum()
    return f"My average value is {my_value:.2f} if I {mine}, and {your_value:.2f} if I {yours}."


def word_heat_map(findings: Findings) -> str:
    return "The map shows how much reward I expect from each place."


def _describe_ways(findings: Findings) -> tuple[str, str]:
    problem = findings.agent.problem
    return describe_actions(problem, [findings.chosen]), describe_actions(problem, findings.asked)
