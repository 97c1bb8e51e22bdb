"""The agent's value and each source's influence, place by place."""

import numpy as np

from expexp_ros.errors import ExpexpError
from expexp_ros.why_not.agent import Agent
from expexp_ros.why_not.answer import HeatMap
from expexp_ros.why_not.episode import Episode, stack_frames


def make_heat_maps(agent: Agent, start: Episode) -> tuple[HeatMap, ...]:
    """Map the world of `start`. Each place shows the highest number over its headings."""
    problem = agent.problem
    if problem.survey is None:
        raise ExpexpError("This agent has no heat maps: its problem has no survey function.")
    points, seen = zip(*problem.survey(start.copy().env), strict=True)
    observations = np.array([stack_frames([problem.flatten(one)], agent.frames) for one in seen])
    nearness = agent.predictors.nearness(observations).max(2).clip(0)
    by_pose = np.column_stack([agent.values(observations), nearness])
    places, place_of = np.unique(points, axis=0, return_inverse=True)
    by_place = np.full((len(places), by_pose.shape[1]), -np.inf)
    np.maximum.at(by_place, place_of.ravel(), by_pose)
    cells = tuple(map(tuple, places.tolist()))
    names = ("value", *agent.predictors.profile.sources)
    return tuple(
        HeatMap(name, cells, tuple(values))
        for name, values in zip(names, by_place.T.tolist(), strict=True)
    )
