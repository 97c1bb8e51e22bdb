"""Decide what sets the way that a person asks about apart from the robot's plan."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.spatial import KDTree

from expexp_ros.navigation.comparison import DETOUR, MEANT, TIE, TOLERANCE, Comparison, Finding
from expexp_ros.navigation.costs import (
    INFLATION,
    KEEP_OUT,
)
from expexp_ros.navigation.gates import Gate, find_gate
from expexp_ros.navigation.hindrances import Hindrances
from expexp_ros.navigation.masks import nearest
from expexp_ros.navigation.places import Place
from expexp_ros.navigation.routes import fill_in, line_between
from expexp_ros.navigation.ways import Itinerary, Way
from expexp_ros.task.spatial import INSCRIBED, Cell, Point
from expexp_ros.why_not.answer import Verdict

MAX_DOOR = 2.0
MAX_PASSAGE = 3.2
"""Widths in metres."""


class Judge:
    """Reads a question as a person would mean it, and gives the finding that answers it."""

    def __init__(self, comparison: Comparison) -> None:
        self._comparison = comparison
        self._mine = comparison.mine
        self._costs = comparison.costs
        self._layers = comparison.layers
        self._cells = comparison.in_cells
        self._hindrances = Hindrances(comparison)

    def judge(self, points: Sequence[Point], place: Place | None = None) -> Finding:
        """Compare with the way through `points`. One point may be the middle of a `place`."""
        stops = tuple(self._find_stop(point, place) for point in points)
        for stop in stops:
            if self._costs.walls[stop]:
                return Finding("way_wall", Verdict.WOULD_GET_STUCK, spot=stop)
            if self._layers.unexplored[stop] and self._costs.actual[stop] >= INSCRIBED:
                return Finding("way_unexplored", Verdict.TOO_LITTLE_EXPERIENCE, spot=stop)
        if len(stops) == 1:
            gate = find_gate(self._costs.walls, stops[0], self._cells(MAX_PASSAGE))
            is_mine = bool(gate and self._mine and gate.is_crossed_by(self._mine.cells))
            if gate and not is_mine:
                return self._judge_gate(gate, stops[0])
            if self._passes(stops[0], gate.width if gate else 0.0, place):
                return Finding("way_same", Verdict.SAME_CHOICE, self._mine)
        return self._judge_stops(stops)

    def _judge_gate(self, gate: Gate, stop: Cell) -> Finding:
        """Through the passage. If that leads nowhere, the stop may be meant as a turning point."""
        itinerary = replace(self._comparison.to_goal, gate=gate)
        through = self._judge_way(itinerary, itinerary.search(self._costs.actual), (stop,))
        if through:
            return through
        past = self._judge_stops((stop,))
        is_door = gate.width <= self._cells(MAX_DOOR)
        if not (self._mine and past.way and is_door):
            return past
        strays = KDTree(self._mine.cells).query(np.vstack([stop, past.way.cells]))[0]
        leads_on = strays.max() > strays[0] + self._cells(DETOUR)
        if leads_on or self._hindrances.is_meant(past, np.array([stop])):
            return past
        return Finding("way_dead_end", Verdict.WOULD_GET_STUCK, past.way)

    def _judge_stops(self, stops: tuple[Cell, ...]) -> Finding:
        itinerary = replace(self._comparison.to_goal, stops=stops)
        way = itinerary.search(self._costs.actual)
        onward = itinerary
        if way and self._mine:
            onward = itinerary.without_turning_back(
                way, self._costs.walls, self._cells(MAX_PASSAGE)
            )
        yours = way if onward is itinerary else onward.search(self._costs.actual)
        nowhere = Finding("way_dead_end" if way else "way_none", Verdict.WOULD_GET_STUCK, way)
        return self._judge_way(onward, yours, stops) or nowhere

    def _find_stop(self, point: Point, place: Place | None) -> Cell:
        """The middle of a room may be a table on the map."""
        cell = self._layers.grid.cell_at(point)
        if not place or not (self._costs.walls[cell] or self._layers.unexplored[cell]):
            return cell
        reach = self._cells(min(place.area**0.5, MEANT))
        free = nearest(self._costs.actual < INSCRIBED, cell, reach)
        return free if free and place.holds(self._point_at(free)) else cell

    def _point_at(self, cell: np.ndarray | Cell) -> Point:
        return tuple(self._layers.grid.points_at(np.asarray(cell)).tolist())

    def _passes(self, stop: Cell, width: float, place: Place | None) -> bool:
        """Whether the plan comes by a stop, with nothing between them."""
        if not self._mine:
            return False
        if place and place.polygon:
            return any(place.holds(self._point_at(cell)) for cell in self._mine.cells[::5])
        reach = max(self._cells(place.radius if place else TOLERANCE), width)
        distances = np.hypot(*(self._mine.cells - stop).T)
        between = line_between(stop, self._mine.cells[distances.argmin()])
        return distances.min() <= reach and not self._layers.lethal[*between.T].any()

    def _judge_way(
        self, itinerary: Itinerary, yours: Way | None, stops: tuple[Cell, ...]
    ) -> Finding | None:
        """None if there is no such way, even on the bare map."""
        actual = self._costs.actual
        if yours and not self._mine:
            return Finding("way_open", Verdict.YOUR_WAY_BETTER, yours)
        if yours and self._comparison.beats(yours, self._mine, actual):
            return Finding("way_better", Verdict.YOUR_WAY_BETTER, yours)
        pointed = fill_in(np.array(stops))
        loses = not yours or self._comparison.beats(self._mine, yours, actual)
        if loses or len(stops) > 1:
            hindrance = self._hindrances.find(itinerary, yours, pointed, loses)
            if hindrance:
                return hindrance
        if not yours:
            return None
        return self._find_wall(yours, stops) or self._weigh(itinerary, yours, loses)

    def _find_wall(self, yours: Way, stops: tuple[Cell, ...]) -> Finding | None:
        """A route that was drawn through a wall, and not just past its corner."""
        for (start, end), leg in zip(pairwise(stops), yours.legs[1:], strict=False):
            line = line_between(start, end)
            walls = line[self._costs.walls[*line.T]]
            if len(walls) and Way([leg]).length > 2 * len(line) + self._cells(DETOUR):
                return Finding(
                    "way_wall", Verdict.WOULD_GET_STUCK, Way([np.array(stops)]), walls[0]
                )
        return None

    def _weigh(self, itinerary: Itinerary, yours: Way, loses: bool) -> Finding:
        """Both ways are open, so length and clearance decide."""
        assert self._mine
        is_apart = KDTree(self._mine.cells).query(yours.cells)[0] > self._cells(TOLERANCE)
        if not loses:
            if not is_apart.any():
                return Finding("way_same", Verdict.SAME_CHOICE, yours)
            return Finding("way_equal", Verdict.EQUALLY_GOOD, yours)
        if yours.length - self._mine.length > self._cells(TIE):
            return Finding("way_longer", Verdict.MY_WAY_BETTER, yours)
        shares = [self._comparison.share_out(way) for way in (yours, self._mine)]
        source = max((INFLATION, KEEP_OUT), key=lambda name: shares[0][name] - shares[1][name])
        kind = "way_close" if source == INFLATION else "way_discouraged"
        spot = yours.cells[(self._costs.actual[*yours.cells.T] * is_apart).argmax()]
        flat = self._costs.without_inflation()
        shortest = self._comparison.follow(itinerary, yours, flat)
        if shortest and self._comparison.beats(shortest, self._comparison.follow_plan(flat), flat):
            return Finding(kind, Verdict.MY_WAY_BETTER, yours, spot, "without_cost", source)
        return Finding(kind, Verdict.MY_WAY_BETTER, yours, spot)
