"""The costs to search by: those of the costmap, and what they would be without some of it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from expexp_ros.navigation.layers import Layers
from expexp_ros.navigation.masks import Window, cells_of, inflate, label, window_around
from expexp_ros.navigation.routes import TRESPASS
from expexp_ros.task.spatial import INSCRIBED, LETHAL

MAP = "map"
OBSTACLES = "obstacles"
KEEP_OUT = "keep_out"
INFLATION = "inflation"
SOURCES = (MAP, OBSTACLES, KEEP_OUT, INFLATION)
MAX_INFLATION = 1.5
"""How far from a thing its cost is taken back, in metres."""
SLIM_RADIUS = 0.08
"""A gap that a robot of this radius could not pass is a flaw in the map, and no passage."""


@dataclass(frozen=True, eq=False)
class Obstacle:
    """A thing or a keep-out zone, which can be thought away."""

    source: str
    cells: np.ndarray


class Costs:
    """Grids for `routes`. Unexplored cells are blocked, unless the planner `explores` them."""

    def __init__(self, layers: Layers, explores: bool) -> None:
        self._layers = layers
        self.walls = layers.walls & layers.lethal
        self._slim_radius = min(layers.in_cells(SLIM_RADIUS), layers.radius)
        self._closed = np.zeros_like(self.walls) if explores else layers.unexplored.copy()
        self._closed[[0, -1]] = True
        self._closed[:, [0, -1]] = True
        self.actual = np.minimum(layers.grid.cells.astype(np.uint8), TRESPASS - 1)
        np.copyto(self.actual, INSCRIBED, where=layers.blocked | self._closed)
        np.copyto(self.actual, LETHAL, where=layers.lethal)

    @cached_property
    def near_walls(self) -> np.ndarray:
        """Where the map alone leaves no room for the robot."""
        return inflate(self.walls, self._layers.radius) & self._layers.blocked

    def of_bare_map(self, slim: bool) -> np.ndarray:
        """Only the walls count, and a `slim` robot fits through what is too narrow."""
        blocked = inflate(self.walls, self._slim_radius) if slim else self.near_walls
        costs = (blocked | self._closed).view(np.uint8) * np.uint8(INSCRIBED)
        np.copyto(costs, LETHAL, where=self.walls)
        return costs

    def has_gap_in(self, window: Window) -> bool:
        """Whether a gap that is too narrow may join two parts of this piece of the map."""
        parts = label(~self.near_walls[window])
        joined = label(~inflate(self.walls[window], self._slim_radius))
        return len(np.unique(joined[parts > 0])) < parts.max()

    def trespassing(self, bare: np.ndarray) -> np.ndarray:
        """The actual costs, but all that is free in `bare` can be entered at a high price."""
        return np.maximum(np.minimum(self.actual, TRESPASS), bare)

    def without_inflation(self) -> np.ndarray:
        """The robot keeps its size, and no distance beyond it."""
        return self.actual * (self.actual >= INSCRIBED)

    def obstacles_at(self, cells: np.ndarray, reach: float) -> list[Obstacle]:
        """The zones that hold any of these cells, and the things within `reach` cells of one."""
        layers = self._layers
        found = [Obstacle(OBSTACLES, thing.cells) for thing in layers.things_near(cells, reach)]
        window = window_around(cells, reach)
        if layers.keep_out[window].any():
            near = np.zeros_like(self.walls)
            near[*cells.T] = True
            near[window] = inflate(near[window], min(reach, layers.radius + 1))
            zones = label(layers.keep_out)
            numbers = np.unique(zones[window][near[window]])
            found += [Obstacle(KEEP_OUT, cells_of(zones == n)) for n in numbers[numbers > 0]]
        return found

    def without(self, obstacles: list[Obstacle]) -> np.ndarray:
        """The costs once these are gone, inflated anew as the costmap around them is."""
        layers = self._layers
        costs = self.actual.copy()
        remaining = layers.lethal.copy()
        for obstacle in obstacles:
            remaining[*obstacle.cells.T] = False
        reach = layers.in_cells(MAX_INFLATION)
        for obstacle in obstacles:
            window = window_around(obstacle.cells, 2 * reach)
            inflated = layers.lethal[window] & ~layers.keep_out[window]
            before = _distances_to(inflated)
            after = _distances_to(inflated & remaining[window])
            to_gone = _distances_to(layers.lethal[window] & ~remaining[window])
            changed = (to_gone <= reach) & (to_gone < after) & ~remaining[window]
            cheaper = _inflate_like(self.actual[window], before, after)
            cheaper[self._closed[window]] = INSCRIBED
            np.minimum(costs[window], cheaper, out=costs[window], where=changed)
        return costs


def _distances_to(mask: np.ndarray) -> np.ndarray:
    return ndimage.distance_transform_edt(~mask) if mask.any() else np.full(mask.shape, 1e3)


def _inflate_like(costs: np.ndarray, distances: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The cost at each `wanted` distance from an obstacle: the least that is seen so near."""
    seen, asked = (np.rint(np.minimum(each, 255) ** 2).astype(int) for each in (distances, wanted))
    least = np.full(255**2 + 1, LETHAL, np.uint8)
    least[-1] = 0
    np.minimum.at(least, seen.ravel(), costs.ravel())
    return np.minimum.accumulate(least)[asked]
