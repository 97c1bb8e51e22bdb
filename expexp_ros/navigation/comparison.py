"""Compare the way that a person asks about with the robot's plan, and check what decides it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from math import dist

import numpy as np
from scipy.spatial import KDTree

from expexp_ros.navigation.costs import (
    INFLATION,
    KEEP_OUT,
    MAP,
    OBSTACLES,
    SOURCES,
    Costs,
    Obstacle,
)
from expexp_ros.navigation.gates import Gate, find_gate
from expexp_ros.navigation.layers import INSCRIBED, Layers
from expexp_ros.navigation.masks import nearest, window_around
from expexp_ros.navigation.places import Place
from expexp_ros.navigation.routes import WEIGHTS, fill_in, line_between
from expexp_ros.navigation.situation import Situation
from expexp_ros.navigation.ways import Itinerary, Way
from expexp_ros.task.spatial import Cell, Point
from expexp_ros.why_not.answer import Verdict

# Lengths are in metres.
TOLERANCE = 0.5
"""How exactly a person points."""
MAX_DOOR = 2.0
MAX_PASSAGE = 3.2
PLAN_MARGIN = 0.2
WAY_MARGIN = 0.7
"""How far a route may stray from the plan, or from the person's way, and still be that way."""
MEANT = 2.0
"""What is this near to a place is part of what the person points at."""
DETOUR = 1.5
"""What takes less than this to drive round does not block a way."""
TIE = 0.4
TIE_SHARE = 0.03
"""Ways are as good as each other if they differ by less than `TIE`, or than this share."""


@dataclass(frozen=True, eq=False)
class Finding:
    """What sets the person's way apart. `kind` and `otherwise` are keys of the catalogue."""

    kind: str
    verdict: Verdict
    way: Way | None = None
    spot: np.ndarray | Cell | None = None
    otherwise: str = ""
    """How the choice would fall without what is at the `spot`."""
    cause: str = ""
    several: bool = False
    """Whether obstacles elsewhere had to go too."""


class Comparison:
    """One question on a copy of the costmap. `mine` is the plan, searched as the other way is."""

    def __init__(self, situation: Situation) -> None:
        self._situation = situation
        grid = situation.costmap
        self.layers = Layers(situation.scene, grid)
        self._cells = self.layers.in_cells
        start = grid.cell_at(situation.position)
        self._direct = Itinerary(start, (), grid.cell_at(situation.goal), self._cells(TOLERANCE))
        self._plan = None
        if situation.plan is not None:
            cells = grid.cells_at(situation.plan)
            self._plan = Way([cells[grid.contains(cells)]])
        explores = bool(self._plan and self.layers.unexplored[*self._plan.cells.T].any())
        self.costs = Costs(self.layers, explores)
        self.mine = self._follow_plan(self.costs.actual)

    def judge(self, points: Sequence[Point], place: Place | None = None) -> Finding:
        """Compare with the way through `points`. One point may be the middle of a `place`."""
        stops = tuple(self._find_stop(point, place) for point in points)
        for stop in stops:
            if self.costs.walls[stop]:
                return Finding("way_wall", Verdict.WOULD_GET_STUCK, spot=stop)
            if self.layers.unexplored[stop] and self.costs.actual[stop] >= INSCRIBED:
                return Finding("way_unexplored", Verdict.TOO_LITTLE_EXPERIENCE, spot=stop)
        if len(stops) == 1:
            gate = find_gate(self.costs.walls, stops[0], self._cells(MAX_PASSAGE))
            is_mine = bool(gate and self.mine and gate.is_crossed_by(self.mine.cells))
            if gate and not is_mine:
                return self._judge_gate(gate, stops[0])
            if self._passes(stops[0], gate.width if gate else 0.0, place):
                return Finding("way_same", Verdict.SAME_CHOICE, self.mine)
        return self._judge_stops(stops)

    def _judge_gate(self, gate: Gate, stop: Cell) -> Finding:
        """Through the passage. If that leads nowhere, the stop may be meant as a turning point."""
        itinerary = replace(self._direct, gate=gate)
        through = self._judge_way(itinerary, itinerary.search(self.costs.actual), (stop,))
        if through:
            return through
        past = self._judge_stops((stop,))
        is_door = gate.width <= self._cells(MAX_DOOR)
        if not (self.mine and past.way and is_door):
            return past
        strays = KDTree(self.mine.cells).query(np.vstack([stop, past.way.cells]))[0]
        leads_on = strays.max() > strays[0] + self._cells(DETOUR)
        if leads_on or self._is_meant(past, np.array([stop])):
            return past
        return Finding("way_dead_end", Verdict.WOULD_GET_STUCK, past.way)

    def _judge_stops(self, stops: tuple[Cell, ...]) -> Finding:
        itinerary = replace(self._direct, stops=stops)
        way = itinerary.search(self.costs.actual)
        onward = itinerary
        if way and self.mine:
            onward = itinerary.without_turning_back(way, self.costs.walls, self._cells(MAX_PASSAGE))
        yours = way if onward is itinerary else onward.search(self.costs.actual)
        nowhere = Finding("way_dead_end" if way else "way_none", Verdict.WOULD_GET_STUCK, way)
        return self._judge_way(onward, yours, stops) or nowhere

    def _find_stop(self, point: Point, place: Place | None) -> Cell:
        """The middle of a room may be a table on the map."""
        cell = self.layers.grid.cell_at(point)
        if not place or not (self.costs.walls[cell] or self.layers.unexplored[cell]):
            return cell
        reach = self._cells(min(place.area**0.5, MEANT))
        free = nearest(self.costs.actual < INSCRIBED, cell, reach)
        return free if free and place.holds(self._point_at(free)) else cell

    def _point_at(self, cell: np.ndarray | Cell) -> Point:
        return tuple(self.layers.grid.points_at(np.asarray(cell)).tolist())

    def _passes(self, stop: Cell, width: float, place: Place | None) -> bool:
        """Whether the plan comes by a stop, with nothing between them."""
        if not self.mine:
            return False
        if place and place.polygon:
            return any(place.holds(self._point_at(cell)) for cell in self.mine.cells[::5])
        reach = max(self._cells(place.radius if place else TOLERANCE), width)
        distances = np.hypot(*(self.mine.cells - stop).T)
        between = line_between(stop, self.mine.cells[distances.argmin()])
        return distances.min() <= reach and not self.layers.lethal[*between.T].any()

    def _judge_way(
        self, itinerary: Itinerary, yours: Way | None, stops: tuple[Cell, ...]
    ) -> Finding | None:
        """None if there is no such way, even on the bare map."""
        actual = self.costs.actual
        if yours and not self.mine:
            return Finding("way_open", Verdict.YOUR_WAY_BETTER, yours)
        if yours and self._beats(yours, self.mine, actual):
            return Finding("way_better", Verdict.YOUR_WAY_BETTER, yours)
        pointed = fill_in(np.array(stops))
        loses = not yours or self._beats(self.mine, yours, actual)
        if loses or len(stops) > 1:
            hindrance = self._find_hindrance(itinerary, yours, pointed, loses)
            if hindrance:
                return hindrance
        return yours and (self._find_wall(yours, stops) or self._weigh(itinerary, yours, loses))

    def _find_hindrance(
        self, itinerary: Itinerary, yours: Way | None, pointed: np.ndarray, loses: bool
    ) -> Finding | None:
        """Search on the bare map, and see what stands in the way that is found there."""
        around = window_around(pointed, self._cells(MEANT) + 2 * self.layers.radius)
        added = self.layers.marks | self.layers.keep_out
        is_near = added[around].any()
        if added.any() and (is_near or self._could_win(itinerary.least_length, yours)):
            bare = self.costs.of_bare_map(slim=False)
            direct = itinerary.search(bare)
            if direct and (is_near or self._could_win(direct.length, yours)):
                found = self._check_obstacles(itinerary, direct, bare, yours, pointed)
                if found and (not yours or self._is_meant(found, pointed, loses)):
                    return found
        if not yours or self.costs.has_gap_in(around):
            found = self._check_gap(itinerary, yours, pointed)
            if found and (not yours or self._is_meant(found, pointed)):
                return found
        return None

    def _could_win(self, length: float, yours: Way | None) -> bool:
        """Whether a way of this length could beat what there is, if nothing were in its way."""
        return not (yours and self.mine) or length < self.mine.cost(self.costs.actual)

    def _force(self, itinerary: Itinerary, direct: Way, bare: np.ndarray) -> tuple[Way, np.ndarray]:
        """The way along `direct` that avoids what it can, and the blocked cells that it hits."""
        way = self._follow(itinerary, direct, self.costs.trespassing(bare)) or direct
        return way, way.cells[self.costs.actual[*way.cells.T] >= INSCRIBED]

    def _is_cut_off(self, way: Way, yours: Way | None) -> bool:
        return not yours or yours.length - way.length > self._cells(DETOUR)

    def _is_meant(self, finding: Finding, pointed: np.ndarray, loses: bool = False) -> bool:
        """Whether what was found answers the question, although there is a way round it.

        Two of these must hold: it is near, it blocks, and it is why the way `loses`.
        """
        if finding.spot is None:
            return False
        is_near = _closest(np.array([finding.spot]), pointed)[1] <= self._cells(MEANT)
        blocks = finding.verdict == Verdict.WOULD_GET_STUCK
        return (is_near or blocks) if finding.cause and loses else (is_near and blocks)

    def _check_gap(
        self, itinerary: Itinerary, yours: Way | None, pointed: np.ndarray
    ) -> Finding | None:
        """Search for a slimmer robot. Only lengths count: nothing says what a wider gap costs."""
        bare = self.costs.of_bare_map(slim=True)
        direct = itinerary.search(bare)
        if not direct:
            return None
        way, hits = self._force(itinerary, direct, bare)
        tight = hits[self.costs.near_walls[*hits.T]]
        if not (len(tight) and self._is_cut_off(way, yours)):
            return None
        spot = _closest(tight, pointed)[0]
        finding = Finding("way_narrow", Verdict.WOULD_GET_STUCK, way, spot)
        is_elsewhere = np.hypot(*(hits - spot).T).max() > self._cells(MEANT)
        if is_elsewhere or self.costs.obstacles_at(hits, self.layers.radius):
            return finding
        mine = self._follow_plan(self.costs.without_inflation())
        if self._beats(way, mine, np.zeros_like(self.costs.actual)):
            otherwise = "if_wider_shorter" if mine else "if_wider_route"
            return replace(finding, otherwise=otherwise, cause=MAP)
        return finding

    def _check_obstacles(
        self,
        itinerary: Itinerary,
        direct: Way,
        bare: np.ndarray,
        actual: Way | None,
        pointed: np.ndarray,
    ) -> Finding | None:
        """Take away what blocks `direct`, or else the thing that it skirts, and search again."""
        way, hits = self._force(itinerary, direct, bare)
        reach = self.layers.radius + 1
        touched = hits if len(hits) else direct.cells
        obstacles = self.costs.obstacles_at(touched, reach if len(hits) else 2 * reach)
        spots = {each: _find_spot(each, touched, pointed, reach) for each in obstacles}
        obstacles.sort(key=lambda each: spots[each][1])
        if not len(hits):
            obstacles = obstacles[:1]
        blocks = self._is_cut_off(way, actual) if len(hits) else not actual
        costs = self.costs.without(obstacles)
        yours = self._follow(itinerary, direct, costs) if obstacles else None
        if not yours:
            if not (blocks and len(hits)):
                return None
            kind = "way_cramped" if not obstacles else _name_kind(obstacles[0], blocks)
            spot = spots[obstacles[0]][0] if obstacles else _closest(hits, pointed)[0]
            return Finding(kind, Verdict.WOULD_GET_STUCK, way, spot)
        mine = self._follow_plan(costs)
        cause = ""
        if self._beats(yours, mine, costs):
            otherwise = "without_better" if self.mine else "without_route"
            cause = obstacles[0].source
        elif not self.mine:
            otherwise = ""
        else:
            otherwise = "without_same" if self._beats(mine, yours, costs) else "without_equal"
        verdict = Verdict.WOULD_GET_STUCK if blocks else Verdict.MY_WAY_BETTER
        kind = _name_kind(obstacles[0], blocks)
        spot = spots[obstacles[0]][0]
        several = any(dist(spots[each][0], spot) > self._cells(DETOUR) for each in obstacles)
        return Finding(kind, verdict, yours, spot, otherwise, cause, several)

    def _find_wall(self, yours: Way, stops: tuple[Cell, ...]) -> Finding | None:
        """A route that was drawn through a wall, and not just past its corner."""
        for (start, end), leg in zip(pairwise(stops), yours.legs[1:], strict=False):
            line = line_between(start, end)
            walls = line[self.costs.walls[*line.T]]
            if len(walls) and Way([leg]).length > 2 * len(line) + self._cells(DETOUR):
                return Finding(
                    "way_wall", Verdict.WOULD_GET_STUCK, Way([np.array(stops)]), walls[0]
                )
        return None

    def _weigh(self, itinerary: Itinerary, yours: Way, loses: bool) -> Finding:
        """Both ways are open, so length and clearance decide."""
        assert self.mine
        is_apart = KDTree(self.mine.cells).query(yours.cells)[0] > self._cells(TOLERANCE)
        if not loses:
            if not is_apart.any():
                return Finding("way_same", Verdict.SAME_CHOICE, yours)
            return Finding("way_equal", Verdict.EQUALLY_GOOD, yours)
        if yours.length - self.mine.length > self._cells(TIE):
            return Finding("way_longer", Verdict.MY_WAY_BETTER, yours)
        shares = [self.share_out(way) for way in (yours, self.mine)]
        source = max((INFLATION, KEEP_OUT), key=lambda name: shares[0][name] - shares[1][name])
        kind = "way_close" if source == INFLATION else "way_discouraged"
        spot = yours.cells[(self.costs.actual[*yours.cells.T] * is_apart).argmax()]
        flat = self.costs.without_inflation()
        shortest = self._follow(itinerary, yours, flat)
        if shortest and self._beats(shortest, self._follow_plan(flat), flat):
            return Finding(kind, Verdict.MY_WAY_BETTER, yours, spot, "without_cost", source)
        return Finding(kind, Verdict.MY_WAY_BETTER, yours, spot)

    def share_out(self, way: Way) -> dict[str, float]:
        """A way's cost in metres of open floor, by the layer that it comes from."""
        cells = way.cells
        costs = self.costs.actual[*cells.T]
        metres = way.steps * self.layers.grid.resolution
        extra = metres * (WEIGHTS[np.minimum(costs, INSCRIBED - 1)] - 1)
        in_zone = self.layers.keep_out[*cells.T]
        for mask in self._situation.scene.keep_out_masks:
            at = mask.cells_at(self.layers.grid.points_at(cells))
            inside = mask.contains(at)
            in_zone[inside] |= mask.cells[*at[inside].T] >= np.maximum(costs[inside], 2) - 1
        sources = np.select(
            [self.costs.near_walls[*cells.T], in_zone, costs >= INSCRIBED],
            [MAP, KEEP_OUT, OBSTACLES],
            INFLATION,
        )
        shares = {name: float(extra[sources == name].sum()) for name in SOURCES}
        shares[MAP] += float(metres.sum())
        return shares

    def _follow(self, itinerary: Itinerary, way: Way, costs: np.ndarray) -> Way | None:
        return itinerary.follow(way, costs, self._cells(WAY_MARGIN))

    def _follow_plan(self, costs: np.ndarray) -> Way | None:
        return self._plan and self._direct.follow(self._plan, costs, self._cells(PLAN_MARGIN))

    def _beats(self, way: Way | None, other: Way | None, costs: np.ndarray) -> bool:
        if not (way and other):
            return way is not None
        cost = way.cost(costs)
        return other.cost(costs) - cost > max(self._cells(TIE), TIE_SHARE * cost)


def _closest(cells: np.ndarray, others: np.ndarray) -> tuple[Cell, float]:
    """Which of `cells` is nearest to any of the `others`, and how near."""
    distances = KDTree(others).query(cells)[0]
    return tuple(cells[distances.argmin()].tolist()), float(distances.min())


def _find_spot(
    obstacle: Obstacle, way: np.ndarray, pointed: np.ndarray, reach: float
) -> tuple[Cell, float]:
    """Where an obstacle meets a way, and how far that is from what was pointed at."""
    distances = KDTree(way).query(obstacle.cells)[0]
    return _closest(obstacle.cells[distances <= distances.min() + reach], pointed)


def _name_kind(obstacle: Obstacle, blocks: bool) -> str:
    if obstacle.source == KEEP_OUT:
        return "way_keep_out"
    return "way_blocked" if blocks else "way_hindered"
