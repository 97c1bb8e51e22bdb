"""Turn "why not go there?" into actions."""

from collections.abc import Callable
from heapq import heappop, heappush
from itertools import count
from math import inf, isfinite
from typing import Any

from expexp_ros.errors import ExpexpError
from expexp_ros.why_not.episode import Episode
from expexp_ros.why_not.problem import Point
from expexp_ros.why_not.service import MAX_ACTIONS, WhyNotService

MAX_TRIES = 2000
"""Steps of the environment that one search may take."""


def actions_to(
    service: WhyNotService,
    place: Point,
    robot_id: str = "",
    episode_id: str = "",
    step: int | None = None,
) -> list[str]:
    """A shortest list of actions from a recorded choice to within half a move of `place`.

    It minds no hazard, since a person who points at a place may mean just that way.
    """
    problem, choice = service.agent.problem, service.history.find(robot_id, episode_id, step)
    if not (problem.locate and problem.simulated and choice.state):
        raise ExpexpError("This agent knows no places, so ask about its actions instead.")
    if not isfinite(sum(place)):
        raise ExpexpError(f"A place is two finite numbers, not {place}.")
    (start := Episode(problem, service.agent.frames)).restore(choice.state)
    return _search(start, problem.locate, place)


def _search(start: Episode, locate: Callable[[Any], Point], place: Point) -> list[str]:
    problem = start.problem

    def key(episode: Episode) -> tuple[Point, bytes]:
        return locate(episode.env), episode.observation.tobytes()

    # A*. The length of a move is not known until one has been made.
    seen, tries, move = {key(start)}, count(), inf
    queue: list[tuple[float, int, list[str], Episode]] = [(0.0, 0, [], start)]
    while queue and (tried := next(tries)) * len(problem.action_names) < MAX_TRIES:
        *_, actions, episode = heappop(queue)
        here = locate(episode.env)
        for action, name in enumerate(problem.action_names):
            (after := episode.copy()).step(action)
            there = locate(after.env)
            if (moved := _apart(here, there)) and moved < move:
                move = moved
                if _same_cell(locate(start.env), place, move):
                    raise ExpexpError("I was already there. Choose another place.")
            if isfinite(move) and _same_cell(there, place, move):
                return [*actions, name]
            if not (after.over or key(after) in seen) and len(actions) + 1 < MAX_ACTIONS:
                seen.add(key(after))
                # Of equally short ways, the one that has come furthest is tried first.
                length = len(actions) + 1.001 * _apart(there, place) / move
                order = tried * len(problem.action_names) + action
                heappush(queue, (length, order, [*actions, name], after))
    raise ExpexpError(f"I found no way to that place in up to {MAX_ACTIONS} steps.")


def _apart(a: Point, b: Point) -> float:
    return abs(a[0] - b[0]) + abs(a[1] - b[1])


def _same_cell(a: Point, b: Point, size: float) -> bool:
    return max(abs(a[0] - b[0]), abs(a[1] - b[1])) <= size / 2
