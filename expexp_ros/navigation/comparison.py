"""Search and weigh the robot's plan and another way alike, on a copy of the costmap."""

from dataclasses import dataclass

import numpy as np

from expexp_ros.navigation.costs import INFLATION, KEEP_OUT, MAP, OBSTACLES, SOURCES, Costs
from expexp_ros.navigation.layers import Layers
from expexp_ros.navigation.routes import WEIGHTS
from expexp_ros.navigation.situation import Situation
from expexp_ros.navigation.ways import Itinerary, Way
from expexp_ros.task.spatial import INSCRIBED, Cell
from expexp_ros.why_not.answer import Verdict

# Lengths are in metres.
TOLERANCE = 0.5
"""How exactly a person points."""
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
        self.in_cells = self.layers.in_cells
        start = grid.cell_at(situation.position)
        self.to_goal = Itinerary(start, (), grid.cell_at(situation.goal), self.in_cells(TOLERANCE))
        self._plan = None
        if situation.plan is not None:
            cells = grid.cells_at(situation.plan)
            self._plan = Way([cells[grid.contains(cells)]])
        explores = bool(self._plan and self.layers.unexplored[*self._plan.cells.T].any())
        self.costs = Costs(self.layers, explores)
        self.mine = self.follow_plan(self.costs.actual)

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

    def follow(self, itinerary: Itinerary, way: Way, costs: np.ndarray) -> Way | None:
        """Search a way again, with other costs."""
        return itinerary.follow(way, costs, self.in_cells(WAY_MARGIN))

    def follow_plan(self, costs: np.ndarray) -> Way | None:
        return self._plan and self.to_goal.follow(self._plan, costs, self.in_cells(PLAN_MARGIN))

    def beats(self, way: Way | None, other: Way | None, costs: np.ndarray) -> bool:
        """Whether `way` is clearly the cheaper. Any way beats none."""
        if not (way and other):
            return way is not None
        cost = way.cost(costs)
        return other.cost(costs) - cost > max(self.in_cells(TIE), TIE_SHARE * cost)
