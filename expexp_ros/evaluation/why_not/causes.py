"""Score "because of" against further relocations of each hazard.

The reference is an intervention too, on the same policy. So this measures whether an attribution
holds under other random draws, and is no independent test of what counts as a cause.
"""

import copy
from collections.abc import Mapping
from typing import Any

import numpy as np

from expexp_ros.evaluation.why_not.paper import Influence, roll_out_influences
from expexp_ros.evaluation.why_not.tally import Tally
from expexp_ros.why_not.agent import Agent
from expexp_ros.why_not.episode import Episode
from expexp_ros.why_not.rollouts.causes import intervene
from expexp_ros.why_not.wording.conditions import compare_influences

RELOCATIONS = 25


def draw_relocations(env: Any, rng: np.random.Generator) -> dict[str, list[Any]]:
    """Make, for each kind of thing, copies of a grid world in which all of that kind lie elsewhere.

    They are drawn apart from the relocations that answers try.
    """
    relocations = {
        name: [copy.deepcopy(env) for _ in range(RELOCATIONS)]
        for name in (*env.hazards, *env.look_alikes)
    }
    for name, variants in relocations.items():
        for variant in variants:
            variant.clear(name, rng)
    return relocations


def score_causes(
    tally: Tally,
    agent: Agent,
    paper: Influence,
    start: Episode,
    chosen: int,
    relocations: Mapping[str, list[Any]],
) -> None:
    """Score the hazard that is blamed for each action that the agent did not choose.

    By the reference, a hazard is the cause if most of its relocations, and of no look-alike's,
    make the agent take that action.
    """
    problem = agent.problem
    profile = agent.predictors.profile
    env: Any = start.env
    choices = {
        name: agent.act(np.array([variant.place(env.pose) for variant in variants]))
        for name, variants in relocations.items()
    }
    for asked in set(range(len(problem.action_names))) - {chosen}:
        swaying = {name for name, actions in choices.items() if np.mean(actions == asked) > 0.5}
        attribution = intervene(agent, start, [asked], problem.removals, problem.decoys)
        mine, yours = roll_out_influences(agent, paper, start, chosen, asked)
        sides = compare_influences(mine, yours, profile.peaks)
        for name in problem.removals:
            is_cause = name in swaying and swaying.isdisjoint(problem.decoys)
            for method, blamed in (
                ("", attribution is not None and attribution.source == name),
                (", paper", sides[profile.sources.index(name)] > 0),
            ):
                if blamed:
                    tally.add(f"cause precision{method}", is_cause)
                if is_cause:
                    tally.add(f"cause recall{method}", blamed)
        # No answer names a look-alike, so see how often the test would with the roles swapped.
        swapped = intervene(agent, start, [asked], problem.decoys, problem.removals)
        tally.add("look-alikes blamed", swapped is not None)
