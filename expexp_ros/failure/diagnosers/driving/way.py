"""Causes on the map: what blocks the way, the goal or the start, and what is in a safety zone."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from math import dist, inf

import numpy as np

from expexp_ros.failure.diagnosers.driving.drive import Drive
from expexp_ros.failure.incident import Diagnosis
from expexp_ros.navigation.bearings import describe_spot
from expexp_ros.navigation.blockage import Blockage, find_blockage, has_route
from expexp_ros.navigation.layers import Layers, Thing
from expexp_ros.navigation.masks import inflate, nearest
from expexp_ros.navigation.matching import scan_points
from expexp_ros.navigation.passages import measure_passage
from expexp_ros.task.mapping import Value
from expexp_ros.task.spatial import LETHAL, Grid, Point

CONTROLLER_IS_HINDERED = (
    r"detected collision ahead|patience exceeded|No valid trajectories"
    r"|Optimizer fail|[Cc]ollision detected|Could not find a legal trajectory"
)
NO_PROGRESS = "Failed to make progress"
CONTROLLER_SECONDS = 8.0
STALE_SECONDS = 4.0
"""A costmap that is older is being sent as updates which cannot be read, so scans stand in."""
MARKING_RANGE = 3.0
ARRIVAL_METRES = 0.5
"""A success farther than this from the goal is looked into."""
ZONE_METRES = 1.2
"""How far beyond the robot's outline a safety zone is taken to reach."""
LOOKAHEAD_METRES = 1.5
CLEARANCE = 0.1
SETUP_SECONDS = 3.0
FORGOTTEN_SECONDS = 2.0


class Way:
    """The checks on a copy of the costmap, for a robot that is at `start`."""

    def __init__(self, drive: Drive, costmap: Grid, start: Point) -> None:
        self._drive = drive
        self._scene = drive.scene
        self._costmap = costmap
        self._start = start

    @cached_property
    def _layers(self) -> Layers:
        """The planner's view."""
        if self._drive.now - self._costmap.time < STALE_SECONDS:
            return Layers(self._scene, self._costmap)
        return self._close_up

    @cached_property
    def _close_up(self) -> Layers:
        """With all that is seen nearby, which the controller and the collision monitor heed too."""
        scene = self._scene
        seen = [scan_points(scene, scans[-1], MARKING_RANGE) for scans in scene.scans.values()]
        if scene.local_costmap and self._drive.now - scene.local_costmap.time < STALE_SECONDS:
            seen.append(scene.obstacles_in(scene.local_costmap))
        return Layers(scene, self._costmap, np.vstack(seen) if seen else None)

    def _radii(self, layers: Layers) -> tuple[float, float]:
        """Half the robot's width, and the radius in which it turns, in metres."""
        corners = self._scene.footprint
        if corners is None:
            radius = layers.radius * layers.grid.resolution
            return radius, radius
        edges = np.roll(corners, 1, axis=0) - corners
        normals = edges[:, ::-1] * (1, -1) / np.linalg.norm(edges, axis=1)[:, None].clip(1e-9)
        widths = np.ptp(corners @ normals.T, axis=0)
        outer = np.linalg.norm(corners - corners.mean(axis=0), axis=1).max()
        return float(widths[widths > 0].min(initial=2 * outer)) / 2, float(outer)

    def _locate(self, cause: str, spot: Point | None, **values: Value) -> Diagnosis:
        drive = self._drive
        if spot:
            where = describe_spot(spot, self._scene, drive.catalogue, drive.places)
            values |= {"where": where, "x": f"{spot[0]:.2f}", "y": f"{spot[1]:.2f}"}
        culprit = drive.places.name_at(spot) if spot else ""
        return Diagnosis(cause, values, culprit, position=spot, frame=self._scene.frame)

    def _word(self, blockage: Blockage, layers: Layers) -> Diagnosis:
        say = self._drive.catalogue.say
        passage = blockage.passage
        is_doorway = bool(passage and passage.is_doorway)
        values: dict[str, Value] = {
            "way": say("doorway" if is_doorway else "way"),
            "passage": say("doorway" if is_doorway else "passage"),
            "robot_width": f"{200 * self._radii(layers)[0]:.0f}",
            "width": f"{100 * passage.width:.0f}" if passage else np.nan,
        }
        cause: str = blockage.kind
        if cause == "path_blocked" and len(blockage.things) > 1:
            cause = "path_blocked_by_several"
        if cause == "start_by_wall" and self._drive.has_set_off:
            cause = "strayed_to_wall"
        if cause == "goal_occupied":
            cause = "goal_under_thing"
        return self._locate(cause, blockage.spot, **values)

    def check_route(self) -> Iterator[Diagnosis]:
        """Why the planner finds no route."""
        goal = self._drive.goal
        if not goal:
            return
        layers = self._layers
        blockage = find_blockage(layers, self._start, goal)
        inner, outer = self._radii(layers)
        if not blockage and outer > inner + CLEARANCE:  # Some planners heed the whole outline.
            layers = layers.widened(outer)
            blockage = find_blockage(layers, self._start, goal)
            if blockage and blockage.kind == "passage_too_narrow":
                blockage = replace(blockage, kind="passage_looks_narrow")
        if blockage and (self._scene.map or "outside" in blockage.kind):
            yield self._word(blockage, layers)
        elif not blockage and self._has_always_had_room(goal, outer):
            yield Diagnosis("planner_misconfigured")
        elif not blockage:  # The planner has seen more than the last costmap shows.
            yield from list(self._find_things(self._close_up)) or self.check_forgotten()

    def _find_things(self, layers: Layers) -> Iterator[Diagnosis]:
        goal = self._drive.goal
        blockage = find_blockage(layers, self._start, goal) if goal and self._scene.map else None
        if blockage and blockage.kind in ("path_blocked", "goal_occupied"):
            yield self._word(blockage, layers)

    def check_forgotten(self) -> Iterator[Diagnosis]:
        """After a failure Nav2 clears its costmap, and finds a route through what it has forgotten.

        The costmaps from before and after, laid over each other, show what it was up against.
        """
        drive = self._drive
        failed_at = max((time for time, succeeded in drive.plans if not succeeded), default=-inf)
        if min(drive.now, drive.ended) - failed_at > FORGOTTEN_SECONDS:
            yield from self.check_hidden_goal() if failed_at > -inf else ()
            return
        latest = self._costmap
        grids = drive.incident.recent(Grid, latest.topic)
        same = [
            g.cells
            for g in grids
            if (g.origin, g.cells.shape) == (latest.origin, latest.cells.shape)
        ]
        layers = Layers(self._scene, replace(latest, cells=np.maximum.reduce(same)))
        layers.marks &= latest.cells == LETHAL
        yield from self._find_things(layers)

    def check_hidden_goal(self) -> Iterator[Diagnosis]:
        """The robot circles a thing on its goal, since the side that it cannot see seems open."""
        goal = self._drive.goal
        if not (goal and self._scene.map and dist(goal, self._start) < MARKING_RANGE):
            return
        sight_line = self._costmap.cells_at(np.linspace(self._start, goal, 200))
        for thing in self._layers.things_near(sight_line, 1):
            if thing.may_cover(goal):
                yield self._locate("goal_under_thing", thing.middle(self._start))
                return

    def _has_always_had_room(self, goal: Point, radius: float) -> bool:
        """Whether the planner failed each time, and once between costmaps with a wide route."""
        drive = self._drive
        times = [time for time, _ in drive.plans]
        on_costmap = self._scene.destination and self._scene.destination.unreachable
        if not on_costmap or any(succeeded for _, succeeded in drive.plans):
            return False
        if drive.status == "active" and times[-1] - times[0] < SETUP_SECONDS:
            return False
        grids = drive.incident.recent(Grid, self._costmap.topic)
        if not any(grids[0].time < time < grids[-1].time for time in times):
            return False
        for grid in grids:
            ends = grid.cell_at(self._start), grid.cell_at(goal)
            near = inflate(grid.cells == LETHAL, (radius + CLEARANCE) / grid.resolution)
            if not (
                grid.contains(np.array(ends)).all() and has_route(near | (grid.cells < 0), *ends)
            ):
                return False
        return True

    def check_arrival(self) -> Iterator[Diagnosis]:
        """A planner settles for a spot near a goal that it cannot reach, and Nav2 calls it done."""
        drive = self._drive
        goal = drive.goal
        route = self._scene.route
        if not (goal and route and self._scene.pose and self._scene.map):
            return
        short = dist(self._start, goal)
        if short > ARRIVAL_METRES and dist(route.points[-1], goal) > CLEARANCE:
            blockage = find_blockage(self._layers, self._start, goal)
            if blockage and not blockage.kind.startswith("start"):
                evidence = drive.catalogue.say("short_of_goal", metres=f"{short:.1f}")
                yield replace(self._word(blockage, self._layers), evidence=[evidence])

    def check_zone(self, zone: str) -> Diagnosis:
        """Say what is in the safety zone: the nearest thing, unless a wall is nearer."""
        layers = self._close_up
        cell = layers.grid.cell_at(self._start)
        reach = layers.in_cells(self._radii(layers)[1] + ZONE_METRES)
        things = layers.things_near(np.array([cell]), reach)
        values = {"zone": zone or np.nan}
        thing = min(things, key=self._distance_to, default=None)
        wall = nearest(layers.walls, cell, reach)
        spot = tuple(layers.grid.points_at(np.array(wall)).tolist()) if wall else None
        outer = self._radii(layers)[1]
        to_wall = dist(spot, self._start) if spot and self._scene.map else inf
        to_thing = self._distance_to(thing) if thing else inf
        touches = min(to_wall, to_thing) < outer + layers.grid.resolution / 2
        is_wedged = touches and not self._drive.has_set_off
        if thing and to_thing < to_wall + 0.5 and self._fills_doorway(thing):
            return self._blame(thing, "thing_in_doorway", **values)
        if thing and to_thing < to_wall + (0.0 if is_wedged else 0.5):
            return self._blame(thing, "start_by_thing" if is_wedged else "thing_in_zone", **values)
        if to_wall < outer + 0.3:
            return self._locate("start_by_wall" if is_wedged else "wall_in_zone", spot, **values)
        return Diagnosis("safety_stop", values)

    def _fills_doorway(self, thing: Thing) -> bool:
        """Whether a thing is in a doorway on a drive on which the planner has already failed."""
        layers = self._close_up
        cell = layers.grid.cell_at(thing.middle(self._start))
        passage = measure_passage(layers.grid, layers.walls, cell)
        has_failed = not all(succeeded for _, succeeded in self._drive.plans)
        return bool(passage and passage.is_doorway and has_failed and self._drive.has_set_off)

    def _blame(self, thing: Thing, cause: str, **values: Value) -> Diagnosis:
        """Whatever a thing on the goal does to the robot, its being there is the cause."""
        goal = self._drive.goal
        spot = thing.middle(self._start)
        is_on_goal = goal and dist(spot, goal) < ARRIVAL_METRES and thing.may_cover(goal)
        return self._locate("goal_under_thing" if is_on_goal else cause, spot, **values)

    def _distance_to(self, thing: Thing) -> float:
        return float(np.linalg.norm(thing.points - self._start, axis=1).min())

    def _route_ahead(self) -> np.ndarray:
        """The next stretch of the plan."""
        route = self._scene.route
        if not route or route.time < self._drive.started:
            return np.empty((0, 2))
        distances = np.linalg.norm(route.points - self._start, axis=1)
        first = int(distances.argmin())
        return route.points[first:][distances[first:] < LOOKAHEAD_METRES]

    def check_route_ahead(self) -> Iterator[Diagnosis]:
        """The planner has a route, but the controller cannot follow it past something."""
        drive = self._drive
        ahead = self._route_ahead()
        complaint = drive.logged(f"{CONTROLLER_IS_HINDERED}|{NO_PROGRESS}", CONTROLLER_SECONDS)
        if drive.lacks_route or not (len(ahead) and complaint and self._scene.map):
            return
        layers = self._close_up
        inner, outer = self._radii(layers)
        cells = layers.grid.cells_at(ahead)
        quote = [drive.quote(complaint[0])]
        things = layers.things_near(cells, layers.in_cells(outer + CLEARANCE))
        if things:
            found = self._blame(min(things, key=self._distance_to), "thing_on_route")
            yield replace(found, evidence=quote)
            return
        some = cells[:: 1 + len(cells) // 8].tolist()
        passages = filter(None, (measure_passage(layers.grid, layers.walls, c) for c in some))
        passage = min(passages, key=lambda each: each.width, default=None)
        if passage and passage.width < inner + outer + CLEARANCE:
            blockage = Blockage("passage_looks_narrow", passage.middle, passage=passage)
            yield replace(self._word(blockage, layers), evidence=quote)

    def is_clear_ahead(self) -> bool:
        """Whether there is a stretch of plan to drive, with nothing near it."""
        ahead = self._route_ahead()
        if not len(ahead) or dist(ahead[-1], self._start) < ARRIVAL_METRES:
            return False
        layers = self._close_up
        cells = layers.grid.cells_at(ahead)
        reach = layers.in_cells(self._radii(layers)[1] + CLEARANCE)
        return not any(nearest(layers.lethal, cell, reach) for cell in cells[::4].tolist())
