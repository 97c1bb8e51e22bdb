"""Turn "why not go there?" into actions."""

from collections.abc import Callable
from heapq import heappop, heappush
from math import inf, isfinite
from typing import Any

from expexp_ros.errors import ExpexpError
from expexp_ros.why_not.episode import Episode
from expexp_ros.why_not.problem import Point
from expexp_ros.why_not.service import MAX_ACTIONS, WhyNotService

MAX_TRIES = 2000
"""Steps of the environment that one search may take."""


def find_actions_to(
    service: WhyNotService,
    place: Point,
    robot_id: str = "",
    episode_id: str = "",
    step: int | None = None,
) -> list[str]:
    """Find a shortest list of actions from a recorded choice to within half a move of `place`.

    It minds no hazard, since a person who points at a place may mean just that way.
    """
    problem = service.agent.problem
    choice = service.history.find(robot_id, episode_id, step)
    if not (problem.locate and problem.simulated and choice.state):
        raise ExpexpError("This agent knows no places, so ask about its actions instead.")
    if not isfinite(sum(place)):
        raise ExpexpError(f"A place is two finite numbers, not {place}.")
    start = Episode(problem, service.agent.frames)
    start.restore(choice.state)
    return _search(start, problem.locate, place)


def _search(start: Episode, locate: Callable[[Any], Point], place: Point) -> list[str]:
    """Search by A*. The length of a move is not known until one has been made."""
    names = start.problem.action_names

    def key(episode: Episode) -> tuple[Point, bytes]:
        return locate(episode.env), episode.observation.tobytes()

    seen = {key(start)}
    tries = 0
    move = inf
    queue: list[tuple[float, int, list[str], Episode]] = [(0.0, 0, [], start)]
    while queue and tries < MAX_TRIES:
        _, _, actions, episode = heappop(queue)
        here = locate(episode.env)
        for action, name in enumerate(names):
            tries += 1
            after = episode.copy()
            after.step(action)
            there = locate(after.env)
            moved = _manhattan(here, there)
            if 0 < moved < move:
                move = moved
                if _same_cell(locate(start.env), place, move):
                    raise ExpexpError("I was already there. Choose another place.")
            if isfinite(move) and _same_cell(there, place, move):
                return [*actions, name]
            if not (after.over or key(after) in seen) and len(actions) + 1 < MAX_ACTIONS:
                seen.add(key(after))
                # Of equally short ways, the one that has come furthest is tried first.
                length = len(actions) + 1.001 * _manhattan(there, place) / move
                heappush(queue, (length, tries, [*actions, name], after))
    raise ExpexpError(f"I found no way to that place in up to {MAX_ACTIONS} steps.")


def _manhattan(a: Point, b: Point) -> float:
    return abs(a[0] - b[0]) + abs(a[1] - b[1])


def _same_cell(a: Point, b: Point, size: float) -> bool:
    return max(abs(a[0] - b[0]), abs(a[1] - b[1])) <= size / 2
