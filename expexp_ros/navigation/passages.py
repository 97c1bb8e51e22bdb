"""Find where two free regions of a grid come closest to joining, and measure that passage."""

from dataclasses import dataclass

import numpy as np
import scipy

from expexp_ros.navigation.masks import cells_near, cells_of, label
from expexp_ros.task.spatial import Cell, Grid, Point

SIDES = ((0, 1), (1, 0), (0, -1), (-1, 0))
MAX_WIDTH = 2.0
DOOR_WIDTH = 1.3
DOOR_DEPTH = 0.8
"""This far before and behind a doorway there is more room than in it."""


def find_crossing(regions: np.ndarray, barrier: np.ndarray, start: int, goal: int) -> np.ndarray:
    """The cells of `barrier` on the cheapest way from region `start` to region `goal`, in order.

    The smaller a piece of the barrier, the cheaper it is to cross. Each region is one node of the
    search, and pieces that part no regions are left out. There are no cells if there is no way.
    """
    nodes = np.pad(regions, 1)
    first = int(regions.max()) + 1
    cells = cells_of(barrier)
    pieces = label(barrier)[*cells.T]
    sizes = np.bincount(pieces)
    beside = np.concatenate([nodes[*(cells + 1 + side).T] for side in SIDES])
    borders = np.unique((np.tile(pieces, len(SIDES)) * np.int64(first) + beside)[beside > 0])
    parts_regions = np.bincount(borders // first, minlength=len(sizes))[pieces] > 1
    cells = cells[parts_regions]
    own = first + np.arange(len(cells), dtype=np.int32)
    nodes[*(cells + 1).T] = own
    neighbours = np.concatenate([nodes[*(cells + 1 + side).T] for side in SIDES])
    weights = np.tile(sizes[pieces[parts_regions]].astype(float), len(SIDES))
    linked = neighbours > 0
    edges = np.tile(own, len(SIDES))[linked], neighbours[linked]
    graph = scipy.sparse.coo_matrix((weights[linked], edges), shape=(first + len(cells),) * 2)
    search = scipy.sparse.csgraph.dijkstra
    previous = search(graph, directed=False, indices=goal, return_predecessors=True)[1]
    crossed = []
    node = previous[start]
    while node >= 0:
        crossed += [node - first] if node >= first else []
        node = previous[node]
    return cells[crossed]


@dataclass(frozen=True)
class Passage:
    """A gap between two walls. Its `width` is in metres."""

    middle: Point
    width: float
    is_doorway: bool


def measure_passage(grid: Grid, walls: np.ndarray, cell: Cell) -> Passage | None:
    """The narrowest gap between the walls on either side of `cell`, if there are such walls."""
    reach = MAX_WIDTH / 2 / grid.resolution
    near = cells_near(walls, cell, reach)
    offsets = near - cell
    opposite = offsets @ offsets[:1].T < 0
    if not opposite.any():
        return None
    jambs = near[0], near[opposite[:, 0]][0]
    spread = np.linalg.norm(jambs[0] - jambs[1]) / 3
    one, other = (near[np.linalg.norm(near - jamb, axis=1) <= spread] for jamb in jambs)
    distances = scipy.spatial.distance.cdist(one, other)
    i, j = np.unravel_index(distances.argmin(), distances.shape)
    span = distances[i, j]
    middle = (one[i] + other[j]) / 2
    along = (one[i] - other[j])[::-1] * (1, -1) / span * DOOR_DEPTH / grid.resolution
    ends = np.rint([middle + along, middle - along]).astype(int).tolist()
    opens_out = any(not len(cells_near(walls, end, span / 2 + 2)) for end in ends)
    width = float(span - 1) * grid.resolution
    return Passage(grid.point_at(middle), width, opens_out and width <= DOOR_WIDTH)
