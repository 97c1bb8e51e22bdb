"""Score the house and MiniGrid agents against exact returns and relocated hazards."""

import copy
from collections.abc import Mapping
from typing import Any

import numpy as np

from expexp_ros.agents.exact_returns import ExactReturns, evaluate_policy
from expexp_ros.evaluation.why_not.faithfulness import States, score_agreement, score_classifier
from expexp_ros.evaluation.why_not.tally import (
    Influence,
    Scores,
    Tally,
    choices_in,
    paper_paths,
    score_preference,
    score_success,
)
from expexp_ros.progress import Advance
from expexp_ros.why_not.agent import Agent
from expexp_ros.why_not.episode import Episode
from expexp_ros.why_not.explain import investigate
from expexp_ros.why_not.findings import Findings
from expexp_ros.why_not.rollouts.causes import intervene
from expexp_ros.why_not.rollouts.pairs import typical
from expexp_ros.why_not.wording.conditions import dominance
from expexp_ros.why_not.wording.sentences import near_misses

WORLDS = 300
EPISODES_PER_WORLD = 10
"""Success is cheap to score, so it gets this many times as many worlds."""
STATES_PER_WORLD = 2
"""Drawn from the agent's path, and asked about every other action."""
RELOCATIONS = 25


def score_grid(
    agent: Agent, paper: Influence, seeds: range, size: float, advance: Advance
) -> Scores:
    tally, worlds = Tally(), max(4, round(size * WORLDS))
    on_path: list[tuple[ExactReturns, int, int]] = []
    everywhere: list[tuple[ExactReturns, int, int]] = []
    for seed in seeds[:worlds]:
        rng = np.random.default_rng(seed)
        path = [(episode.copy(), chosen) for episode, chosen in choices_in(agent, seed)]
        envs: list[Any] = [episode.env for episode, _ in path]
        reference, moved = evaluate_policy(agent, envs[0]), _relocated(envs[0], rng)
        on_path += [(reference, step, reference.row_of[env.pose]) for step, env in enumerate(envs)]
        everywhere += [(reference, 0, row) for row in reference.row_of.values()]
        for step in rng.permutation(len(path))[:STATES_PER_WORLD]:
            start, chosen = path[step]
            returns = reference.returns[step, reference.row_of[envs[step].pose]]
            for asked in set(range(len(returns))) - {chosen}:
                findings = investigate(agent, start.observation, start, chosen, [asked])
                gap = returns[chosen] - returns[asked]
                truth = np.sign(gap) * (abs(gap) > agent.tolerance)
                score_preference(tally, findings, start, paper, truth)
                _score_near_misses(tally, findings, reference)
        for env, (start, chosen) in {
            env.pose: (env, step) for env, step in zip(envs, path, strict=True)
        }.values():
            elsewhere = {
                name: agent.act(np.array([variant.place(env.pose) for variant in variants]))
                for name, variants in moved.items()
            }
            _score_causes(tally, agent, paper, start, chosen, elsewhere)
        advance(0.85 / worlds)
    score_agreement(tally, agent, paper, States.gather(on_path), "on its paths")
    score_agreement(tally, agent, paper, States.gather(everywhere), "in all states")
    score_classifier(tally, agent, paper, States.gather(on_path))
    score_success(tally, agent, seeds[: worlds * EPISODES_PER_WORLD], "goal")
    advance(0.15)
    return tally.scores()


def _relocated(env: Any, rng: np.random.Generator) -> dict[str, list[Any]]:
    """For each kind of thing, worlds in which all of that kind lie elsewhere.

    They are drawn independently of the relocations that answers try.
    """
    worlds = {
        name: [copy.deepcopy(env) for _ in range(RELOCATIONS)]
        for name in (*env.hazards, *env.look_alikes)
    }
    for name, variants in worlds.items():
        for variant in variants:
            variant.clear(name, rng)
    return worlds


def _score_causes(
    tally: Tally,
    agent: Agent,
    paper: Influence,
    start: Episode,
    chosen: int,
    elsewhere: Mapping[str, np.ndarray],
) -> None:
    """A hazard is the cause if most of its relocations, and of no look-alike's, make the agent
    take the action asked about. `elsewhere` has the agent's choice under each relocation."""
    problem, profile = agent.problem, agent.predictors.profile
    for asked in set(range(len(problem.action_names))) - {chosen}:
        swayed = {name for name, actions in elsewhere.items() if np.mean(actions == asked) > 0.5}
        cause = intervene(agent, start, [asked], problem.removals, problem.decoys)
        sides = dominance(*paper_paths(agent, paper, start, chosen, asked), profile.peaks)
        for name in problem.removals:
            true = name in swayed and swayed.isdisjoint(problem.decoys)
            for method, blamed in (
                ("", cause is not None and cause.source == name),
                (", paper", sides[profile.sources.index(name)] > 0),
            ):
                if blamed:
                    tally.add(f"cause precision{method}", true)
                if true:
                    tally.add(f"cause recall{method}", blamed)
        # No answer names a look-alike, so see how often the test would with the roles swapped.
        swapped = intervene(agent, start, [asked], problem.decoys, problem.removals)
        tally.add("look-alikes blamed", swapped is not None)


def _score_near_misses(tally: Tally, findings: Findings, reference: ExactReturns) -> None:
    for name in near_misses(findings):
        assert findings.trials is not None
        column = findings.agent.predictors.profile.sources.index(name)
        beside = reference.observations[reference.immediate[:, :, column].any(1)]
        path = np.array(typical(findings.trials.yours).observations)
        tally.add('"within a step" is true', (path[:, None] == beside).all(2).any())
