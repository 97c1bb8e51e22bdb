"""What a question about the route needs to know of a robot, if all of it is fresh."""

from dataclasses import dataclass
from math import dist, inf

import numpy as np

from expexp_ros.errors import ExpexpError
from expexp_ros.navigation.scene import Scene
from expexp_ros.task.catalogue import Catalogue
from expexp_ros.task.spatial import Grid, Point

COSTMAP_SECONDS = 15.0
POSE_SECONDS = 5.0
PLAN_SECONDS = 5.0
"""How long a plan counts without a running goal."""
FAILURE_SECONDS = 60.0
"""How long a goal that had no route can still be asked about."""
ARRIVED = 0.3
OFF_PLAN = 1.5
SAME_GOAL = 1.0


@dataclass(frozen=True, eq=False)
class Situation:
    """`plan` is what lies ahead of the robot. There is none if its planner finds no route."""

    scene: Scene
    costmap: Grid
    position: Point
    goal: Point
    plan: np.ndarray | None


def last_planned(scene: Scene) -> float:
    """When the robot last got a goal, a plan, or word that there is none."""
    return max((each.time for each in (scene.route, scene.destination) if each), default=-inf)


def read_situation(scene: Scene, now: float, busy: bool, catalogue: Catalogue) -> Situation:
    """Raises an error that says what is missing or stale. A `busy` robot has a running goal."""

    def require(holds: object, phrase: str, since: float = now) -> None:
        if not holds:
            raise ExpexpError(catalogue.say(phrase, seconds=f"{now - since:.0f}"))

    costmap = scene.costmap
    if not costmap:
        raise ExpexpError(catalogue.say("ask_no_costmap"))
    require(now - costmap.time <= COSTMAP_SECONDS, "ask_stale_costmap", costmap.time)
    if not scene.pose:
        raise ExpexpError(catalogue.say("ask_no_pose"))
    position = scene.pose[:2]
    links = [link[-1] for link in scene.frames.links_above(scene.frames.base)]
    located = min((each.time for each in links if "static" not in each.topic), default=now)
    require(now - located <= POSE_SECONDS, "ask_stale_pose", located)

    route = scene.route
    destination = scene.destination
    planned = last_planned(scene)
    plan = None
    if destination and destination.unreachable and destination.time == planned:
        require(now - planned <= FAILURE_SECONDS, "ask_stale_plan", planned)
        goal = destination.goal
    elif route:
        require(busy or now - route.time <= PLAN_SECONDS, "ask_stale_plan", route.time)
        goal = tuple(route.points[-1].tolist())
        if destination and destination.time > route.time:
            require(dist(goal, destination.goal) <= SAME_GOAL, "ask_no_plan")
        plan = _trim(route.points, position)
        require(dist(position, plan[0]) <= OFF_PLAN, "ask_off_plan")
        require(np.hypot(*(plan - position).T).max() > ARRIVED, "ask_arrived")
    else:
        raise ExpexpError(catalogue.say("ask_no_plan"))
    require(costmap.contains(costmap.cells_at(np.array([position, goal]))).all(), "ask_off_costmap")
    return Situation(scene, costmap, position, goal, plan)


def _trim(points: np.ndarray, position: Point) -> np.ndarray:
    """The rest of a plan, from its nearest point on. That may lie between two that are given."""
    if len(points) < 2:
        return points
    moves = np.diff(points, axis=0)
    shares = ((position - points[:-1]) * moves).sum(axis=1) / ((moves**2).sum(axis=1) + 1e-12)
    nearest = points[:-1] + np.clip(shares, 0, 1)[:, None] * moves
    index = int(np.hypot(*(nearest - position).T).argmin())
    return np.vstack([nearest[index], points[index + 1 :]])
