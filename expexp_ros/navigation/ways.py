"""Work out which way a person means by some places, and search it. Positions are cells."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from math import inf

import numpy as np

from expexp_ros.navigation.gates import Gate, find_gate
from expexp_ros.navigation.masks import cells_near, label, window_around
from expexp_ros.navigation.routes import WEIGHTS, Roadmap, fill_in, route_along
from expexp_ros.task.spatial import INSCRIBED, LETHAL, Cell

MAX_SAMPLES = 40


@dataclass(frozen=True, eq=False)
class Way:
    """A route as the corners of each leg. `order` is the itinerary's order that it follows."""

    legs: list[np.ndarray]
    order: int = 0

    @cached_property
    def corners(self) -> np.ndarray:
        return np.vstack(self.legs)

    @cached_property
    def cells(self) -> np.ndarray:
        return fill_in(self.corners)

    @cached_property
    def steps(self) -> np.ndarray:
        """For each cell, the length of the step that leads to it."""
        moves = np.diff(self.corners, axis=0)
        counts = np.maximum(np.abs(moves).max(axis=1), 1)
        return np.concatenate([[0], np.repeat(np.hypot(*moves.T) / counts, counts)])

    @property
    def length(self) -> float:
        return float(self.steps.sum())

    def cost(self, costs: np.ndarray) -> float:
        return float(self.steps[1:] @ WEIGHTS[costs[*self.cells[1:].T]])


@dataclass(frozen=True, eq=False)
class Itinerary:
    """What a way must do: pass within `tolerance` of each stop, and once through the `gate`.

    Going to a doorway and turning back is not going through it, so the gate is closed to every
    leg, and one leg ends on one side of it where the next begins on the other.
    """

    start: Cell
    stops: tuple[Cell, ...]
    goal: Cell
    tolerance: float
    gate: Gate | None = None

    @property
    def least_length(self) -> float:
        """No way is shorter than this."""
        middle = [self.gate.cells[0]] if self.gate else self.stops
        slack = self.gate.width if self.gate else self.tolerance * len(middle)
        return Way([np.array([self.start, *middle, self.goal])]).length - 2 * (
            slack + self.tolerance
        )

    def search(self, costs: np.ndarray) -> Way | None:
        """The cheapest way of all."""
        orders = self._list_orders(costs)
        if not orders:
            return None
        roadmap = Roadmap(self._close(costs), self.tolerance)
        totals = [
            sum(roadmap.estimate(*leg) for leg in legs[:-1]) + roadmap.estimate(*legs[-1][::-1])
            for legs in orders
        ]
        best = int(np.argmin(totals))
        if totals[best] == inf:
            return None
        return _join([roadmap.route(*leg) for leg in orders[best]], best)

    def follow(self, way: Way, costs: np.ndarray, margin: float) -> Way | None:
        """The cheapest way within `margin` of another."""
        orders = self._list_orders(costs)
        if not orders:
            return None
        closed = self._close(costs)
        legs = [
            route_along(closed, np.vstack([start, guide, end]), margin, start, end)
            for guide, (start, end) in zip(way.legs, orders[way.order], strict=True)
        ]
        return _join(legs, way.order)

    def without_turning_back(self, way: Way, walls: np.ndarray, width: float) -> "Itinerary":
        """If `way` goes in and out by one passage to reach its stop, use that passage only once."""
        if self.gate or len(self.stops) != 1:
            return self
        there, back = map(fill_in, way.legs)
        spacing = max(int(self.tolerance / 2), 1)
        samples = there[::-spacing][:MAX_SAMPLES].tolist()
        gates = filter(None, (find_gate(walls, tuple(cell), width) for cell in samples))
        shared = [each for each in gates if each.is_crossed_by(there) and each.is_crossed_by(back)]
        return replace(self, gate=min(shared, key=lambda p: p.width)) if shared else self

    def _close(self, costs: np.ndarray) -> np.ndarray:
        if not self.gate:
            return costs
        closed = costs.copy()
        closed[*self.gate.cells.T] = LETHAL
        return closed

    def _list_orders(self, costs: np.ndarray) -> list[list[tuple[Cell, Cell]]]:
        """The legs, for each direction through the gate, before the stops or after them."""
        ends = [self._find_free(costs, cell, False) for cell in (self.start, self.goal)]
        stops = [self._find_free(costs, cell, True) for cell in self.stops]
        cells = [cell for cell in (ends[0], *stops, ends[1]) if cell]
        if len(cells) < len(stops) + 2:
            return []
        if not self.gate:
            return [list(pairwise(cells))]
        crossing = self.gate.find_crossing(costs)
        return [
            [*pairwise([*cells[:split], near]), *pairwise([far, *cells[split:]])]
            for near, far in ([crossing, crossing[::-1]] if crossing else [])
            for split in sorted({1, len(cells) - 1})
        ]

    def _find_free(self, costs: np.ndarray, cell: Cell, cheapest: bool) -> Cell | None:
        """The nearest free cell, or the cheapest one nearby, but none beyond an obstacle."""
        window = window_around(cell, self.tolerance)
        corner = np.array([window[0].start, window[1].start])
        local = costs[window]
        row, column = np.subtract(cell, corner).tolist()
        regions = label(local < LETHAL)
        free = (local < INSCRIBED) & (regions == regions[row, column])
        near = cells_near(free, (row, column), self.tolerance) + corner
        if self.gate:
            near = near[~(near[:, None] == self.gate.cells).all(axis=2).any(axis=1)]
        if not len(near):
            return None
        return tuple(near[costs[*near.T].argmin() if cheapest else 0].tolist())


def _join(legs: list[np.ndarray | None], order: int) -> Way | None:
    found = [leg for leg in legs if leg is not None]
    return Way(found, order) if len(found) == len(legs) else None
