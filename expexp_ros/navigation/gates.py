"""Find the doorway or corridor that a spot lies in. Positions and lengths are in cells."""

from dataclasses import dataclass

import numpy as np

from expexp_ros.navigation.masks import cells_near
from expexp_ros.navigation.routes import line_between
from expexp_ros.task.spatial import INSCRIBED, Cell

OPPOSITE = -0.5
"""The cosine of the least angle between a passage's sides, as seen from within."""
ROUNDNESS = 0.85
"""A passage holds a disc that is nearly as wide as itself. The corner of a room does not."""


@dataclass(frozen=True, eq=False)
class Gate:
    """The line across a passage, from wall to wall."""

    cells: np.ndarray

    @property
    def width(self) -> float:
        return float(np.linalg.norm(self.cells[-1] - self.cells[0]))

    def is_crossed_by(self, line: np.ndarray) -> bool:
        """Whether a line of cells gets from one side to the other."""
        along = self.cells[-1] - self.cells[0]
        offsets = line - self.cells[0]
        side = offsets @ (along[1], -along[0]) > 0
        shares = offsets[1:][side[1:] != side[:-1]] @ along / (along @ along)
        return bool(((shares >= 0) & (shares <= 1)).any())

    def find_crossing(self, costs: np.ndarray) -> tuple[Cell, Cell] | None:
        """A free cell on each side, where it is cheapest to cross."""
        along = np.abs(self.cells[-1] - self.cells[0])
        step = (1, 0) if along[1] > along[0] else (0, 1)
        inner = self.cells[1:-1]
        sides = [
            np.clip(inner + np.multiply(step, n), 0, np.array(costs.shape) - 1) for n in (-1, 0, 1)
        ]
        prices = np.max([costs[*side.T] for side in sides], axis=0)
        if not len(inner) or prices.min() >= INSCRIBED:
            return None
        cheapest = np.flatnonzero(prices == prices.min())
        best = cheapest[len(cheapest) // 2]
        return tuple(sides[0][best].tolist()), tuple(sides[2][best].tolist())


def find_gate(walls: np.ndarray, cell: Cell, max_width: float) -> Gate | None:
    near = cells_near(walls, cell, max_width)
    offsets = near - cell
    if not len(near) or walls[cell]:
        return None
    directions = offsets / np.hypot(*offsets.T)[:, None]
    facing = near[directions @ directions[0] < OPPOSITE]
    if not len(facing):
        return None
    gate = Gate(line_between(near[0], facing[0]))
    clearance = np.hypot(*(near - (near[0] + facing[0]) / 2).T).min()
    is_round = clearance >= ROUNDNESS * gate.width / 2 - 0.5
    return gate if is_round and gate.width <= max_width else None
