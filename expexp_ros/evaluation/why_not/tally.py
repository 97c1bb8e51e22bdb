"""What the scoring of every agent shares."""

from collections import defaultdict
from collections.abc import Callable, Iterator

import numpy as np

from expexp_ros.evaluation.why_not.paper import BUFFER
from expexp_ros.why_not.agent import Agent
from expexp_ros.why_not.answer import Verdict
from expexp_ros.why_not.episode import Episode
from expexp_ros.why_not.experience import Experience, Table
from expexp_ros.why_not.explain import investigate
from expexp_ros.why_not.findings import Findings
from expexp_ros.why_not.learn import play
from expexp_ros.why_not.rollouts.pairs import roll_out

type Influence = Callable[[np.ndarray], np.ndarray]
"""The paper's predictors: from observations to influences by observation, source and action."""
type Scores = dict[str, dict[str, float]]
"""Each measure's `value`, and the `count` of cases behind it."""

_SIGNS = {Verdict.MY_WAY_BETTER: 1, Verdict.WOULD_GET_STUCK: 1, Verdict.YOUR_WAY_BETTER: -1}


class Tally:
    """Named cases, each right or wrong."""

    def __init__(self) -> None:
        self._cases: dict[str, list[bool]] = defaultdict(list)

    def add(self, name: str, *right: bool | np.bool_) -> None:
        self._cases[name].extend(map(bool, right))

    def scores(self) -> Scores:
        return {
            name: {"value": float(np.mean(cases)), "count": len(cases)}
            for name, cases in sorted(self._cases.items())
            if cases
        }


def signs_of(agent: Agent) -> np.ndarray:
    """The paper adds the influences of rewards and subtracts those of penalties."""
    return np.where(agent.predictors.profile.harmful, -1, 1)


def recent_experience(agent: Agent, size: float, exploration: float) -> Table:
    """What the paper's buffer holds when training ends: the latest steps of the final policy."""
    experience = Experience(agent.predictors.profile.sources)
    steps, rng = round(min(1, size) * BUFFER), np.random.default_rng(0)
    play(agent.problem, agent.act, experience, steps, rng, exploration)
    return experience.table()


def choices_in(agent: Agent, seed: int) -> Iterator[tuple[Episode, int]]:
    """Play an episode, stopping before each action. The episode moves on afterwards."""
    episode = Episode(agent.problem)
    episode.reset(seed)
    while not episode.over:
        chosen = int(agent.act(episode.observation[None])[0])
        yield episode, chosen
        episode.step(chosen)


def score_success(tally: Tally, agent: Agent, seeds: range, source: str) -> None:
    """Whether the greedy policy earns the reward of `source`."""
    episode, column = Episode(agent.problem), agent.predictors.profile.sources.index(source)
    for seed in seeds:
        episode.reset(seed)
        tally.add("success", roll_out(agent, [episode], [()])[0].rewards[:, column].any())


def paper_paths(
    agent: Agent, paper: Influence, start: Episode, chosen: int, asked: int
) -> tuple[np.ndarray, np.ndarray]:
    """The paper's influences by step and source, on one rollout of each way."""
    mine, yours = roll_out(agent, [start.copy(0), start.copy(0)], [[chosen], [asked]])
    return paper(np.array(mine.observations)).max(2), paper(np.array(yours.observations)).max(2)


def score_preference(
    tally: Tally, findings: Findings, start: Episode, paper: Influence, truth: int
) -> None:
    """`truth` is 1 if the agent's way is better, -1 if the user's is, and 0 for a tie."""
    agent = findings.agent
    alone = investigate(agent, findings.observation, None, findings.chosen, findings.asked)
    if truth == 0:
        tally.add("ties called equal", findings.verdict == Verdict.EQUALLY_GOOD)
        tally.add("ties called equal, predictors alone", alone.verdict == Verdict.EQUALLY_GOOD)
        return
    mine, yours = paper_paths(agent, paper, start, findings.chosen, findings.asked[0])
    tally.add("better path", _SIGNS.get(findings.verdict) == truth)
    if findings.verdict in _SIGNS:
        tally.add("better path, when it names one", _SIGNS[findings.verdict] == truth)
    tally.add("better path, always the agent's", truth > 0)
    tally.add("better path, predictors alone", _SIGNS.get(alone.verdict) == truth)
    tally.add(
        "better path, paper", np.sign((mine.mean(0) - yours.mean(0)) @ signs_of(agent)) == truth
    )
