"""Find why a costmap has no route, by taking things out of a copy until it has one."""

from dataclasses import dataclass
from functools import cached_property
from math import dist
from typing import Literal

import numpy as np

from expexp_ros.navigation.layers import Layers, Thing
from expexp_ros.navigation.masks import inflate, label, nearest, window_around
from expexp_ros.navigation.passages import Passage, find_crossing, measure_passage
from expexp_ros.task.spatial import UNEXPLORED, Cell, Point

GOAL_TOLERANCE = 0.5
"""A planner may end this far from a goal that is too near a wall."""
MIN_PASSAGE = 0.2
"""A narrower gap is a flaw in the map, and no passage."""
MAX_THINGS = 6

type Kind = Literal[
    "start_outside_map",
    "goal_outside_map",
    "goal_in_wall",
    "goal_kept_out",
    "goal_occupied",
    "start_by_wall",
    "start_kept_out",
    "start_by_thing",
    "path_blocked",
    "way_kept_out",
    "passage_too_narrow",
    "passage_looks_narrow",
    "walled_off",
]


@dataclass(frozen=True)
class Blockage:
    """What cuts the robot off from its goal, and where. Without `things` there is a route."""

    kind: Kind
    spot: Point | None = None
    things: tuple[Thing, ...] = ()
    passage: Passage | None = None


def find_blockage(layers: Layers, start: Point, goal: Point) -> Blockage | None:
    """None if there is a route. Unexplored space counts as free only where no cause shows so."""
    grid = layers.grid
    if not grid.contains(grid.cell_at(start)):
        return Blockage("start_outside_map", start)
    if not grid.contains(grid.cell_at(goal)):
        return Blockage("goal_outside_map", goal)
    blockage = _Search(layers, start, goal, np.zeros_like(layers.blocked)).run()
    if blockage or not layers.unexplored.any():
        return blockage
    return _Search(layers, start, goal, layers.unexplored).run()


def has_route(blocked: np.ndarray, start: Cell, goal: Cell) -> bool:
    regions = label(~blocked)
    return bool(regions[start] and regions[start] == regions[goal])


class _Search:
    """One search, in which the `closed` cells cannot be entered either."""

    def __init__(self, layers: Layers, start: Point, goal: Point, closed: np.ndarray) -> None:
        self._layers = layers
        self._grid = layers.grid
        self._robot = start
        self._goal_point = goal
        self._start = self._grid.cell_at(start)
        self._goal = self._grid.cell_at(goal)
        self._closed = closed
        self._blocked = layers.blocked | closed

    @cached_property
    def _regions(self) -> np.ndarray:
        return label(~self._blocked)

    @cached_property
    def _mapped(self) -> np.ndarray:
        """What the map alone blocks."""
        return inflate(self._layers.walls, self._layers.radius) & self._blocked | self._closed

    def run(self) -> Blockage | None:
        if self._regions[self._start] and self._regions[self._start] == self._regions[self._goal]:
            return None
        layers = self._layers
        fixed = self._mapped | layers.keep_out
        goal = nearest(~fixed, self._goal, layers.in_cells(GOAL_TOLERANCE))
        if not goal or (layers.lethal[self._goal] and fixed[self._goal] and self._is_buried()):
            return self._explain_goal()
        start = nearest(~self._blocked, self._start, 1.5)
        if not start or self._is_wedged(start):
            return self._explain_start()
        blockage = self._explain_way(start, goal, fixed)
        if blockage and blockage.kind == "walled_off" and self._is_unexplored(self._goal):
            return self._explain_goal()
        if blockage:
            return blockage
        return self._explain_goal() if goal != self._goal else self._explain_start()

    def _is_buried(self) -> bool:
        return bool(self._layers.walls[self._goal] or self._layers.keep_out[self._goal])

    def _is_unexplored(self, cell: Cell) -> bool:
        return bool(self._layers.floor_plan[cell] == UNEXPLORED)

    def _explain_goal(self) -> Blockage:
        """Unexplored space that reaches the map's edge is the outside. Other is a wall's inside."""
        if self._layers.keep_out[self._goal]:
            return Blockage("goal_kept_out", self._goal_point)
        if self._is_unexplored(self._goal):
            regions = label(self._layers.floor_plan == UNEXPLORED)
            edge = np.concatenate([regions[0], regions[-1], regions[:, 0], regions[:, -1]])
            if regions[self._goal] in edge:
                return Blockage("goal_outside_map", self._goal_point)
        return Blockage("goal_in_wall", self._goal_point)

    def _explain_start(self) -> Blockage | None:
        layers = self._layers
        if layers.keep_out[self._start]:
            return Blockage("start_kept_out", self._robot)
        reach = layers.radius + 2
        things = layers.things_near(np.array([self._start]), reach)[:MAX_THINGS]
        if things and not self._mapped[self._start]:
            return self._blame("start_by_thing", things)
        wall = nearest(layers.lethal, self._start, reach)
        return Blockage("start_by_wall", self._grid.point_at(wall)) if wall else None

    def _explain_way(self, start: Cell, goal: Cell, fixed: np.ndarray) -> Blockage | None:
        """Blame the map first, then keep-out zones, and only then what the sensors added."""
        layers = self._layers
        if self._regions[start] == self._regions[goal]:
            return None
        if not has_route(fixed, start, goal):
            if layers.keep_out.any() and has_route(self._mapped, start, goal):
                crossing = _cross(fixed, self._mapped, start, goal)
                return Blockage("way_kept_out", self._grid.point_at(crossing[len(crossing) // 2]))
            passage = self._find_narrows(layers.walls, start, goal)
            if passage:
                return Blockage("passage_too_narrow", passage.middle, passage=passage)
            return Blockage("walled_off")
        others = layers.lethal & ~layers.keep_out & (layers.thing_numbers == 0)
        cleared = fixed | inflate(others, layers.radius) & self._blocked
        goal = nearest(~cleared, goal, layers.in_cells(GOAL_TOLERANCE)) or goal
        blockage = self._find_things(start, goal, cleared)
        if blockage:
            return blockage
        passage = self._find_narrows(others, start, goal)
        return Blockage("passage_looks_narrow", passage.middle, (), passage) if passage else None

    def _find_things(self, start: Cell, goal: Cell, cleared: np.ndarray) -> Blockage | None:
        """The fewest and smallest things whose removal opens a route."""
        layers = self._layers
        crossing = _cross(self._blocked, cleared, start, goal)
        if self._blocked[goal] and not cleared[goal]:
            crossing = np.vstack([crossing, goal])
        things = layers.things_near(crossing, layers.radius)

        def opens(removed: list[Thing]) -> bool:
            return has_route(layers.blocked_without(removed) | self._closed, start, goal)

        if not (0 < len(things) <= MAX_THINGS and opens(things)):
            return None
        for thing in reversed(things):
            fewer = [each for each in things if each is not thing]
            things = fewer if fewer and opens(fewer) else things
        on_goal = [thing for thing in things if self._covers_goal(thing)]
        if on_goal:
            return self._blame("goal_occupied", things, on_goal[-1])
        return self._blame("path_blocked", things)

    def _is_wedged(self, start: Cell) -> bool:
        """Whether the robot has less room to move in than it takes up itself."""
        radius = self._layers.radius
        room = self._regions[window_around(start, 2 * radius)] == self._regions[start]
        return bool(room.sum() < radius**2)

    def _covers_goal(self, thing: Thing) -> bool:
        gap = np.linalg.norm(thing.cells - self._goal, axis=1).min()
        return bool(gap <= self._layers.radius + 1) or thing.may_cover(self._goal_point)

    def _blame(self, kind: Kind, things: list[Thing], main: Thing | None = None) -> Blockage:
        main = main or min(things, key=lambda each: dist(each.middle(self._robot), self._robot))
        spot = main.middle(self._robot)
        passage = measure_passage(self._grid, self._layers.walls, self._grid.cell_at(spot))
        return Blockage(kind, spot, tuple(things), passage)

    def _find_narrows(self, walls: np.ndarray, start: Cell, goal: Cell) -> Passage | None:
        """Where the widest robot that could get through would only just fit."""
        layers = self._layers
        closed = self._closed | layers.keep_out
        fits = 0.99 * layers.in_cells(MIN_PASSAGE) / 2
        too_wide = layers.radius
        open_for = inflate(walls, fits) | closed
        if fits >= too_wide or not has_route(open_for, start, goal):
            return None
        shut_for = inflate(walls, too_wide) | closed
        while too_wide - fits > 1:
            radius = (fits + too_wide) / 2
            blocked = inflate(walls, radius) | closed
            if has_route(blocked, start, goal):
                fits = radius
                open_for = blocked
            else:
                too_wide = radius
                shut_for = blocked
        crossing = _cross(shut_for, open_for, start, goal)
        some = crossing[:: 1 + len(crossing) // 5].tolist()
        passages = filter(None, (measure_passage(self._grid, walls, cell) for cell in some))
        return min(passages, key=lambda passage: round(passage.width, 2), default=None)


def _cross(blocked: np.ndarray, cleared: np.ndarray, start: Cell, goal: Cell) -> np.ndarray:
    """The cells between `start` and `goal` that are `blocked` now, but not once `cleared`."""
    free = ~blocked
    free[start] = free[goal] = True
    regions = label(free)
    return find_crossing(regions, ~free & ~cleared, regions[start], regions[goal])
