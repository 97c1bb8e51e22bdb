"""Find what stands in a way, and check whether the choice would change without it."""

from dataclasses import replace
from math import dist

import numpy as np
from scipy.spatial import KDTree

from expexp_ros.navigation.comparison import DETOUR, MEANT, Comparison, Finding
from expexp_ros.navigation.costs import (
    KEEP_OUT,
    MAP,
    Obstacle,
)
from expexp_ros.navigation.masks import window_around
from expexp_ros.navigation.ways import Itinerary, Way
from expexp_ros.task.spatial import INSCRIBED, Cell
from expexp_ros.why_not.answer import Verdict


class Hindrances:
    """Looks for things, keep-out zones and narrow gaps. `pointed` are the cells asked about."""

    def __init__(self, comparison: Comparison) -> None:
        self._comparison = comparison
        self._mine = comparison.mine
        self._costs = comparison.costs
        self._layers = comparison.layers
        self._cells = comparison.in_cells

    def find(
        self, itinerary: Itinerary, yours: Way | None, pointed: np.ndarray, loses: bool
    ) -> Finding | None:
        """Search on the bare map, and see what stands in the way that is found there."""
        around = window_around(pointed, self._cells(MEANT) + 2 * self._layers.radius)
        added = self._layers.marks | self._layers.keep_out
        is_near = added[around].any()
        if added.any() and (is_near or self._could_win(itinerary.least_length, yours)):
            bare = self._costs.of_bare_map(slim=False)
            direct = itinerary.search(bare)
            if direct and (is_near or self._could_win(direct.length, yours)):
                found = self._check_obstacles(itinerary, direct, bare, yours, pointed)
                if found and (not yours or self.is_meant(found, pointed, loses)):
                    return found
        if not yours or self._costs.has_gap_in(around):
            found = self._check_gap(itinerary, yours, pointed)
            if found and (not yours or self.is_meant(found, pointed)):
                return found
        return None

    def _could_win(self, length: float, yours: Way | None) -> bool:
        """Whether a way of this length could beat what there is, if nothing were in its way."""
        return not (yours and self._mine) or length < self._mine.cost(self._costs.actual)

    def _force(self, itinerary: Itinerary, direct: Way, bare: np.ndarray) -> tuple[Way, np.ndarray]:
        """The way along `direct` that avoids what it can, and the blocked cells that it hits."""
        way = self._comparison.follow(itinerary, direct, self._costs.trespassing(bare)) or direct
        return way, way.cells[self._costs.actual[*way.cells.T] >= INSCRIBED]

    def _is_cut_off(self, way: Way, yours: Way | None) -> bool:
        return not yours or yours.length - way.length > self._cells(DETOUR)

    def is_meant(self, finding: Finding, pointed: np.ndarray, loses: bool = False) -> bool:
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
        bare = self._costs.of_bare_map(slim=True)
        direct = itinerary.search(bare)
        if not direct:
            return None
        way, hits = self._force(itinerary, direct, bare)
        tight = hits[self._costs.near_walls[*hits.T]]
        if not (len(tight) and self._is_cut_off(way, yours)):
            return None
        spot = _closest(tight, pointed)[0]
        finding = Finding("way_narrow", Verdict.WOULD_GET_STUCK, way, spot)
        is_elsewhere = np.hypot(*(hits - spot).T).max() > self._cells(MEANT)
        if is_elsewhere or self._costs.obstacles_at(hits, self._layers.radius):
            return finding
        mine = self._comparison.follow_plan(self._costs.without_inflation())
        if self._comparison.beats(way, mine, np.zeros_like(self._costs.actual)):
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
        reach = self._layers.radius + 1
        touched = hits if len(hits) else direct.cells
        obstacles = self._costs.obstacles_at(touched, reach if len(hits) else 2 * reach)
        spots = {each: _find_spot(each, touched, pointed, reach) for each in obstacles}
        obstacles.sort(key=lambda each: spots[each][1])
        if not len(hits):
            obstacles = obstacles[:1]
        blocks = self._is_cut_off(way, actual) if len(hits) else not actual
        costs = self._costs.without(obstacles)
        yours = self._comparison.follow(itinerary, direct, costs) if obstacles else None
        if not yours:
            if not (blocks and len(hits)):
                return None
            kind = "way_cramped" if not obstacles else _name_kind(obstacles[0], blocks)
            spot = spots[obstacles[0]][0] if obstacles else _closest(hits, pointed)[0]
            return Finding(kind, Verdict.WOULD_GET_STUCK, way, spot)
        mine = self._comparison.follow_plan(costs)
        cause = ""
        if self._comparison.beats(yours, mine, costs):
            otherwise = "without_better" if self._mine else "without_route"
            cause = obstacles[0].source
        elif not self._mine:
            otherwise = ""
        else:
            otherwise = (
                "without_same" if self._comparison.beats(mine, yours, costs) else "without_equal"
            )
        verdict = Verdict.WOULD_GET_STUCK if blocks else Verdict.MY_WAY_BETTER
        kind = _name_kind(obstacles[0], blocks)
        spot = spots[obstacles[0]][0]
        several = any(dist(spots[each][0], spot) > self._cells(DETOUR) for each in obstacles)
        return Finding(kind, verdict, yours, spot, otherwise, cause, several)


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
