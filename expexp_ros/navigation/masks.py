"""Operations on boolean grids that stay quick at millions of cells. Radii are in cells."""

from math import floor, sqrt

import numpy as np
import scipy

from expexp_ros.task.spatial import Cell

type Window = tuple[slice, slice]


def inflate(mask: np.ndarray, radius: float) -> np.ndarray:
    """The cells within `radius` of a true one. A disc is a stack of rows, each shifted whole."""
    inflated = np.zeros_like(mask)
    rows = mask.copy()
    width = 0
    for shift in range(floor(radius), -1, -1):
        while width < floor(sqrt(radius**2 - shift**2)):
            width += 1
            rows[:, width:] |= mask[:, :-width]
            rows[:, :-width] |= mask[:, width:]
        inflated[shift:] |= rows[: max(len(rows) - shift, 0)]
        inflated[: max(len(rows) - shift, 0)] |= rows[shift:]
    return inflated


def label(mask: np.ndarray) -> np.ndarray:
    """A number from 1 for each region of true cells that share sides, and 0 elsewhere."""
    return scipy.ndimage.label(mask)[0]


def cells_of(mask: np.ndarray) -> np.ndarray:
    """The rows and columns of the true cells. This is several times faster than `argwhere`."""
    return np.column_stack(np.divmod(np.flatnonzero(mask), mask.shape[1]))


def window_around(cells: np.ndarray | Cell, margin: float) -> Window:
    """The rectangle that holds some cells, and a margin."""
    listed = np.atleast_2d(cells)
    top, left = np.maximum(listed.min(axis=0) - int(margin) - 1, 0)
    bottom, right = np.maximum(listed.max(axis=0) + int(margin) + 2, 0)
    return slice(top, bottom), slice(left, right)


def cells_near(mask: np.ndarray, cell: Cell, radius: float) -> np.ndarray:
    """The true cells within `radius` of `cell`, the nearest first."""
    rows, columns = window_around(cell, radius)
    cells = np.argwhere(mask[rows, columns]) + np.array([rows.start, columns.start])
    distances = np.linalg.norm(cells - cell, axis=1)
    order = np.argsort(distances, kind="stable")
    return cells[order[distances[order] <= radius]]


def nearest(mask: np.ndarray, cell: Cell, radius: float) -> Cell | None:
    """The true cell that is nearest to `cell`, if one lies within `radius`."""
    return next(
        ((row, column) for row, column in cells_near(mask, cell, radius)[:1].tolist()), None
    )
