"""What holds up a robot that has a route: something in a safety zone, or just ahead."""

from collections.abc import Iterator
from dataclasses import replace
from math import dist, inf

import numpy as np

from expexp_ros.failure.diagnosers.driving.surroundings import (
    AT_GOAL_METRES,
    CLEARANCE,
    Surroundings,
)
from expexp_ros.failure.incident import Diagnosis
from expexp_ros.navigation.blockage import Blockage
from expexp_ros.navigation.layers import Thing
from expexp_ros.navigation.masks import nearest
from expexp_ros.navigation.passages import measure_passage

IS_HINDERED = (
    r"detected collision ahead|patience exceeded|No valid trajectories"
    r"|Optimizer fail|[Cc]ollision detected|Could not find a legal trajectory"
)
NO_PROGRESS = "Failed to make progress"
COMPLAINT_SECONDS = 8.0
LAST_COMPLAINT_SECONDS = 2.0
"""An abort is put down to the controller only if it had complained just before."""
ZONE_METRES = 1.2
WALL_ZONE_METRES = 0.3
"""How far beyond the robot's outline a thing, or a wall, is taken to be in a safety zone."""
NEAR_METRES = 0.6
LOOKAHEAD_METRES = 1.5


def check_zone(around: Surroundings, zone: str) -> Diagnosis:
    """Say what is in the safety zone: the nearest thing, unless a wall is much nearer."""
    layers = around.close_up
    cell = layers.grid.cell_at(around.position)
    reach = layers.in_cells(around.turning_radius + ZONE_METRES)
    values = {"zone": zone or np.nan}
    thing = min(layers.things_near(np.array([cell]), reach), key=around.distance_to, default=None)
    wall = nearest(layers.walls, cell, reach) if around.scene.map else None
    spot = layers.grid.point_at(wall) if wall else None
    to_wall = dist(spot, around.position) if spot else inf
    to_thing = around.distance_to(thing) if thing else inf
    touches = min(to_wall, to_thing) < around.turning_radius + layers.grid.resolution / 2
    is_wedged = touches and not around.drive.has_set_off
    if thing and is_wedged and to_thing < to_wall:
        return around.blame(thing, "start_by_thing")
    if thing and not is_wedged and to_thing < to_wall + NEAR_METRES:
        cause = "thing_in_doorway" if _fills_doorway(around, thing) else "thing_in_zone"
        return around.blame(thing, cause, **values)
    if to_wall < around.turning_radius + WALL_ZONE_METRES:
        return around.locate("start_by_wall" if is_wedged else "wall_in_zone", spot, **values)
    return Diagnosis("safety_stop", values)


def _fills_doorway(around: Surroundings, thing: Thing) -> bool:
    """Whether a thing is in a doorway, on a drive on which the planner has already failed."""
    layers = around.close_up
    cell = layers.grid.cell_at(thing.middle(around.position))
    passage = measure_passage(layers.grid, layers.walls, cell)
    has_failed = not all(succeeded for _, succeeded in around.drive.plans)
    return bool(passage and passage.is_doorway and has_failed)


def _route_ahead(around: Surroundings) -> np.ndarray:
    """The next stretch of the plan."""
    route = around.scene.route
    if not route or route.time < around.drive.started:
        return np.empty((0, 2))
    distances = np.linalg.norm(route.points - around.position, axis=1)
    first = int(distances.argmin())
    return route.points[first:][distances[first:] < LOOKAHEAD_METRES]


def check_route_ahead(around: Surroundings) -> Iterator[Diagnosis]:
    """The planner has a route, but the controller cannot follow it past something."""
    drive = around.drive
    ahead = _route_ahead(around)
    seconds = COMPLAINT_SECONDS if drive.status == "active" else LAST_COMPLAINT_SECONDS
    hindered = drive.logged(IS_HINDERED, seconds)
    complaint = hindered or drive.logged(NO_PROGRESS, seconds)
    if drive.lacks_route or not (len(ahead) and complaint and around.scene.map):
        return
    layers = around.close_up
    cells = layers.grid.cells_at(ahead)
    quote = [drive.quote(complaint[0])]
    reach = LOOKAHEAD_METRES if hindered else around.turning_radius + NEAR_METRES
    things = layers.things_near(cells, layers.in_cells(around.turning_radius + CLEARANCE))
    thing = min(things, key=around.distance_to, default=None)
    if thing and around.distance_to(thing) < reach:
        cause = "stalled_by_thing" if drive.logged(NO_PROGRESS, seconds) else "thing_on_route"
        yield replace(around.blame(thing, cause), evidence=quote)
        return
    some = cells[:: 1 + len(cells) // 8].tolist()
    passages = filter(None, (measure_passage(layers.grid, layers.walls, cell) for cell in some))
    passage = min(passages, key=lambda each: each.width, default=None)
    needed = around.half_width + around.turning_radius + CLEARANCE
    if passage and passage.width < needed and dist(passage.middle, around.position) < reach:
        blockage = Blockage("passage_looks_narrow", passage.middle, passage=passage)
        yield replace(around.diagnose(blockage), evidence=quote)


def is_clear_ahead(around: Surroundings) -> bool:
    """Whether there is a stretch of plan to drive, with nothing near it."""
    ahead = _route_ahead(around)
    if not len(ahead) or dist(ahead[-1], around.position) < AT_GOAL_METRES:
        return False
    layers = around.close_up
    cells = layers.grid.cells_at(ahead)
    reach = layers.in_cells(around.turning_radius + CLEARANCE)
    return not any(nearest(layers.lethal, cell, reach) for cell in cells[::4].tolist())
