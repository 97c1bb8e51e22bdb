"""Answer "why not that way?" for a robot that plans on a costmap."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isfinite

import numpy as np

from expexp_ros.errors import ExpexpError
from expexp_ros.navigation.bearings import describe_spot
from expexp_ros.navigation.comparison import Comparison, Finding
from expexp_ros.navigation.costs import SOURCES
from expexp_ros.navigation.judge import Judge
from expexp_ros.navigation.places import MAX_COORDINATE, Places
from expexp_ros.navigation.situation import Situation
from expexp_ros.navigation.ways import Way
from expexp_ros.task.catalogue import Catalogue
from expexp_ros.task.spatial import Point
from expexp_ros.task.templates import sentence
from expexp_ros.why_not.answer import Answer, Path

BASIS = "costmap"
MAX_POINTS = 500
MAX_STOPS = 12
"""Of a longer route, so many evenly spread points are kept."""


@dataclass(frozen=True)
class RouteExplainer:
    """Compares a way with the current plan, and says what it finds in the catalogue's words."""

    catalogue: Catalogue
    places: Places

    def ask(self, situation: Situation, way: str | Sequence[Point]) -> Answer:
        """`way` is a place's name, or points to pass through in order."""
        place = self.places.find(way) if isinstance(way, str) else None
        points = _thin_out([place.middle] if place else list(way), situation)
        comparison = Comparison(situation)
        finding = Judge(comparison).judge(points, place)
        return Answer(
            text=self._say(finding, comparison, situation),
            verdict=finding.verdict.value,
            cause=finding.cause,
            basis=BASIS,
            mode="",
            sources=SOURCES,
            agent_path=_to_path(comparison.mine, comparison, situation.plan),
            user_path=_to_path(finding.way, comparison),
        )

    def _say(self, finding: Finding, comparison: Comparison, situation: Situation) -> str:
        say = self.catalogue.say
        grid = situation.costmap
        values = {}
        if finding.spot is not None:
            spot = tuple(grid.points_at(np.asarray(finding.spot)).tolist())
            values["where"] = describe_spot(spot, situation.scene, self.catalogue, self.places)
        if finding.way and comparison.mine:
            extra = (finding.way.length - comparison.mine.length) * grid.resolution
            values["metres"] = f"{abs(extra):.{0 if abs(extra) >= 10 else 1}f}"
        is_unsorted = finding.kind == "way_wall" and not situation.scene.map
        fact = say("way_obstacle" if is_unsorted else finding.kind, **values)
        sentences = []
        if not comparison.mine:
            sentences.append(say("own_no_route" if situation.plan is None else "own_plan_blocked"))
        sentences.append(say("way_because", fact=fact) if finding.cause else fact)
        if finding.several:
            sentences.append(say("way_others"))
        if finding.otherwise:
            sentences.append(
                say(finding.otherwise, it=say("way_them" if finding.several else "way_it"))
            )
        return " ".join(map(sentence, sentences))


def _thin_out(points: list, situation: Situation) -> list[Point]:
    """The points to search through, once it is sure that each is on the costmap."""
    if not 0 < len(points) <= MAX_POINTS:
        raise ExpexpError(f"A route has 1 to {MAX_POINTS} points, not {len(points)}.")
    grid = situation.costmap
    for x, y in points:
        is_number = all(isfinite(each) and abs(each) < MAX_COORDINATE for each in (x, y))
        if not (is_number and grid.contains(grid.cell_at((x, y)))):
            raise ExpexpError(f"({x:g}, {y:g}) is outside the costmap.")
    kept = np.linspace(0, len(points) - 1, min(len(points), MAX_STOPS)).round().astype(int)
    return [points[index] for index in kept]


def _to_path(way: Way | None, comparison: Comparison, points: np.ndarray | None = None) -> Path:
    """Values are costs with a minus sign, so that the better way has the higher value."""
    if way and points is None:
        points = comparison.layers.grid.points_at(way.corners)
    values = tuple(0.0 - share for share in comparison.share_out(way).values()) if way else ()
    listed = () if points is None else tuple(map(tuple, points.tolist()))
    return Path(actions=(), points=listed, value=sum(values, 0.0), values=values, influences=())
