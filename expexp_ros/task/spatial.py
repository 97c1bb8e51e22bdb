"""The events that show where a robot is, what is around it and where it is going.

Lengths are in metres. `stamp` is on the publisher's clock, and `time` on the observer's.
"""

from dataclasses import dataclass

import numpy as np

from expexp_ros.task.arrays import Array

LETHAL = 100
INSCRIBED = 99
"""The robot's centre cannot be in a cell that costs this much."""
UNEXPLORED = -1

type Point = tuple[float, float]
type Cell = tuple[int, int]
"""A row and a column."""


@dataclass(frozen=True, slots=True)
class Transform:
    """The pose of the frame `child` in `parent`. The rotation is a quaternion, w first.

    A localizer's pose has no `child`: it is that of the robot's base.
    """

    time: float
    topic: str
    stamp: float
    parent: str
    child: str
    translation: tuple[float, float, float]
    rotation: tuple[float, float, float, float]


@dataclass(frozen=True, slots=True, eq=False)
class Scan:
    """A laser scan. A beam that hit nothing has the range NaN."""

    time: float
    topic: str
    stamp: float
    frame: str
    first_angle: float
    angle_step: float
    ranges: Array


@dataclass(frozen=True, slots=True, eq=False)
class Grid:
    """A map, a mask or a costmap, with the values of an `OccupancyGrid`. Rows run along y."""

    time: float
    topic: str
    stamp: float
    frame: str
    origin: Point
    resolution: float
    cells: Array

    @property
    def is_costmap(self) -> bool:
        return self.topic.endswith("costmap")

    def cells_at(self, points: np.ndarray) -> np.ndarray:
        """The row and column of each point. They may lie outside the grid."""
        scaled = (points - np.array(self.origin)) / self.resolution
        return np.floor(scaled[..., ::-1]).astype(int)

    def cell_at(self, point: Point) -> Cell:
        row, column = self.cells_at(np.array(point)).tolist()
        return row, column

    def points_at(self, cells: np.ndarray) -> np.ndarray:
        """The centre of each cell."""
        return (cells[..., ::-1] + 0.5) * self.resolution + np.array(self.origin)

    def point_at(self, cell: Cell | np.ndarray) -> Point:
        x, y = self.points_at(np.array(cell)).tolist()
        return x, y

    def contains(self, cells: np.ndarray | Cell) -> np.ndarray:
        inside = (np.asarray(cells) >= 0) & (np.asarray(cells) < self.cells.shape)
        return inside.all(axis=-1)


@dataclass(frozen=True, slots=True, eq=False)
class GridUpdate:
    """New values for a rectangle of the grid on `topic`, from its `corner` on."""

    time: float
    topic: str
    stamp: float
    corner: Cell
    cells: Array


@dataclass(frozen=True, slots=True, eq=False)
class Route:
    """A planned path, as rows of x and y."""

    time: float
    topic: str
    frame: str
    points: Array


@dataclass(frozen=True, slots=True, eq=False)
class Footprint:
    """The robot's outline where it stands, as rows of x and y."""

    time: float
    topic: str
    frame: str
    points: Array


@dataclass(frozen=True, slots=True)
class Destination:
    """Where the robot was sent, in the map frame. If `unreachable`, the planner found no route."""

    time: float
    topic: str
    goal: Point
    start: Point | None = None
    unreachable: bool = False


type SpatialEvent = Transform | Scan | Grid | Route | Footprint | Destination
