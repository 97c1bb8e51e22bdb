"""A copy of the planner's costmap, taken apart into what can be thought away."""

from copy import copy
from dataclasses import dataclass
from functools import cached_property
from math import hypot
from typing import Self

import numpy as np
import scipy

from expexp_ros.navigation.masks import cells_of, inflate, label, window_around
from expexp_ros.navigation.matching import measure_drift
from expexp_ros.navigation.scene import Scene
from expexp_ros.task.spatial import INSCRIBED, LETHAL, UNEXPLORED, Grid, Point

WALL_MARGIN = 0.2
"""A mark this near to a mapped wall is that wall, seen from a position that is a little off."""
ECHO_LENGTH = 2.0
"""So are marks up to twice as far off, if they follow the wall for this long."""
GAP = 0.1
"""Marks with less than twice this between them are one thing."""
MAX_DEPTH = 0.25
"""How far behind its visible face the middle of a thing is taken to be, at most."""
MAX_REACH = 0.9
MAX_RADIUS = 2.0


@dataclass(frozen=True, eq=False)
class Thing:
    """Something that the sensors see and the map lacks.

    `points` are the centres of its `cells`, corrected for the localizer's error.
    """

    cells: np.ndarray
    points: np.ndarray

    @cached_property
    def width(self) -> float:
        sample = self.points[:: 1 + len(self.points) // 200]
        return float(scipy.spatial.distance.pdist(sample).max(initial=0.0))

    def may_cover(self, point: Point) -> bool:
        """Whether its unseen inside may hold a point. It is taken to be as deep as it is wide."""
        gap = np.linalg.norm(self.points - point, axis=1).min()
        return bool(gap <= min(self.width / 2 + WALL_MARGIN, MAX_REACH))

    def middle(self, seen_from: Point) -> Point:
        """A laser sees the near face alone, so the middle lies behind what was seen."""
        x, y = ((self.points.min(axis=0) + self.points.max(axis=0)) / 2).tolist()
        distance = max(hypot(x - seen_from[0], y - seen_from[1]), GAP)
        share = min(self.width / 4, MAX_DEPTH) / distance
        return x + share * (x - seen_from[0]), y + share * (y - seen_from[1])


class Layers:
    """The lethal cells by origin: mapped `walls`, `keep_out` zones, and the sensors' `marks`."""

    def __init__(self, scene: Scene, grid: Grid) -> None:
        self._scene = scene
        self.grid = grid
        self.lethal = grid.cells == LETHAL
        self.blocked = grid.cells >= INSCRIBED
        """Where the robot's centre cannot be."""
        self.unexplored = grid.cells == UNEXPLORED
        self.radius = self._measure_radius()
        """The robot's inscribed radius, in cells."""
        self.floor_plan = self._resample(scene.map) if scene.map else grid.cells
        self.walls = self.floor_plan == LETHAL
        self.keep_out = self._find_keep_out()
        self.marks = self.lethal & ~self.walls & ~self.keep_out

    def forget_marks(self) -> None:
        """Go back to the map and the masks, for a costmap that is out of date."""
        self.keep_out = (self.keep_out | self._masked()) & ~self.walls
        self.marks = np.zeros_like(self.marks)
        self.lethal = self.walls | self.keep_out
        self.blocked = inflate(self.walls, self.radius) | self.keep_out

    def add_marks(self, points: np.ndarray) -> None:
        """Add points that the sensors see, and that the costmap may lack."""
        cells = self.grid.cells_at(points)
        seen = np.zeros_like(self.lethal)
        seen[*cells[self.grid.contains(cells)].T] = True
        self.marks |= seen & ~self.walls & ~self.keep_out
        self.lethal |= seen
        self.blocked |= inflate(seen, self.radius)

    def in_cells(self, metres: float) -> float:
        return metres / self.grid.resolution

    def widened(self, radius: float) -> Self:
        """The same for a robot of this radius, in metres."""
        wider = copy(self)
        wider.radius = self.in_cells(radius)
        wider.blocked = self.blocked | inflate(self.lethal & ~self.keep_out, wider.radius)
        return wider

    def _resample(self, other: Grid) -> np.ndarray:
        grid = self.grid
        if (other.origin, other.resolution) == (grid.origin, grid.resolution) and (
            other.cells.shape == grid.cells.shape
        ):
            return other.cells
        diagonal = np.repeat(np.arange(max(grid.cells.shape))[:, None], 2, axis=1)
        cells = np.clip(other.cells_at(grid.points_at(diagonal)), -1, other.cells.shape)
        padded = np.pad(other.cells, (0, 1), constant_values=UNEXPLORED)
        height, width = grid.cells.shape
        return padded[cells[:height, 0]][:, cells[:width, 1]]

    def _measure_radius(self) -> float:
        """How far the costmap's own inflation reaches, around some of its obstacles."""
        inscribed = np.flatnonzero(self.grid.cells == INSCRIBED)
        reach = int(self.in_cells(MAX_RADIUS))
        radii = [0.0]
        for index in inscribed[:: 1 + len(inscribed) // 3]:
            cell = divmod(int(index), self.lethal.shape[1])
            window = window_around(cell, 2 * reach)
            if self.lethal[window].any():
                distances = scipy.ndimage.distance_transform_edt(~self.lethal[window])
                inner = window_around((cell[0] - window[0].start, cell[1] - window[1].start), reach)
                radii.append(distances[inner][self.grid.cells[window][inner] == INSCRIBED].max())
        return min(float(max(radii)), reach) + 1e-6

    def _masked(self) -> np.ndarray:
        masks = [self._resample(mask) == LETHAL for mask in self._scene.keep_out_masks]
        return np.logical_or.reduce([np.zeros_like(self.lethal), *masks])

    def _find_keep_out(self) -> np.ndarray:
        """The masks' zones. Without a mask, zones show by being solid, and not inflated."""
        added = self.lethal & ~self.walls
        if self._scene.keep_out_masks:
            return added & self._masked()
        bare = added & inflate(~self.blocked & ~self.unexplored, 1)
        if self.radius < 2 or not bare.any():
            return np.zeros_like(added)
        regions = label(added)
        is_solid = ~inflate(~added, max(self.in_cells(GAP), 2))
        return np.isin(regions, np.intersect1d(regions[bare], regions[is_solid]))

    @cached_property
    def _drift(self) -> np.ndarray:
        return measure_drift(self._scene)

    @cached_property
    def _near_walls(self) -> np.ndarray:
        """Around the walls, both where they are and where the sensors now place them."""
        rows, columns = np.rint(-self._drift[::-1] / self.grid.resolution).astype(int)
        walls = self.walls | np.roll(self.walls, (rows, columns), axis=(0, 1))
        return inflate(walls, max(self.in_cells(WALL_MARGIN), 2))

    @cached_property
    def thing_numbers(self) -> np.ndarray:
        """For each mark, the number of its thing. Those that only repeat a wall have 0."""
        reach = max(self.in_cells(WALL_MARGIN), 2)
        clear = self.marks & ~self._near_walls
        # A thing that stands against a wall also owns the marks between it and the wall.
        owned = self.marks & inflate(clear, reach + 1) & (clear | ~inflate(self.walls, 1))
        numbers = label(inflate(owned, max(self.in_cells(GAP), 1))) * owned
        cells = cells_of(owned)
        own = numbers[*cells.T]
        stands_out = ~inflate(self._near_walls, reach)[*cells.T]
        lengths = np.bincount(own) * self.grid.resolution
        for number in np.setdiff1d(np.flatnonzero(lengths > ECHO_LENGTH), own[stands_out]):
            echo = cells[own == number]
            if np.linalg.norm(np.ptp(echo, axis=0)) > self.in_cells(ECHO_LENGTH):
                numbers[*echo.T] = 0
        return numbers

    @cached_property
    def _marks_of_things(self) -> tuple[np.ndarray, np.ndarray]:
        cells = cells_of(self.thing_numbers > 0)
        return cells, self.thing_numbers[*cells.T]

    def things_near(self, cells: np.ndarray, radius: float) -> list[Thing]:
        """The things within `radius` cells of any of `cells`, the smallest first."""
        cells = cells[self.grid.contains(cells)]
        if not len(cells):
            return []
        window = window_around(cells, radius)
        near = np.zeros_like(self.lethal[window])
        near[*(cells - (window[0].start, window[1].start)).T] = True
        found = np.unique(self.thing_numbers[window][inflate(near, radius)])
        marks, numbers = self._marks_of_things
        each = (marks[numbers == number] for number in found[found > 0])
        things = [Thing(own, self.grid.points_at(own) + self._drift) for own in each]
        return sorted(things, key=lambda thing: thing.width)

    def blocked_without(self, things: list[Thing]) -> np.ndarray:
        """Where the robot's centre could not be if these things were taken away."""
        blocked = self.blocked.copy()
        remaining = self.lethal & ~self.keep_out
        for thing in things:
            remaining[*thing.cells.T] = False
        for thing in things:
            window = window_around(thing.cells, 2 * self.radius + 1)
            own = np.zeros_like(blocked[window])
            own[*(thing.cells - (window[0].start, window[1].start)).T] = True
            still = inflate(remaining[window], self.radius) | self.keep_out[window]
            blocked[window] &= still | ~inflate(own, self.radius)
        return blocked
