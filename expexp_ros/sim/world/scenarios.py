"""The ways in which the world can be wrong. A scenario changes the world and nothing else.

Each draws how bad the change is from a range that includes changes too small to matter.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from math import pi

from numpy.random import Generator

from expexp_ros.house.plan import Cell
from expexp_ros.sim.objects import Item
from expexp_ros.sim.robot.localization import to_wheels
from expexp_ros.sim.scene import Scene, beside, first_fit, floor_point, on_counter
from expexp_ros.sim.shapes import Shape, ahead_of
from expexp_ros.sim.world.world import Faults
from expexp_ros.task.features import bearing


@dataclass
class Setting:
    """A world being set up. `culprit` is the thing that was put in the robot's way, if any."""

    scene: Scene
    wanted: Item
    route: list[Cell]
    rng: Generator
    faults: Faults = field(default_factory=Faults)
    culprit: str = ""

    @property
    def sight(self) -> float:
        """The direction in which the robot will see the wanted object."""
        return bearing(self.scene.table.stand, self.wanted.pose.position)

    def move(self, draw: Callable[[], Item], prefer: Callable[[Item], bool] = bool) -> str:
        """Move an item to a drawn place that is free, and preferred if any is. Returns its name."""
        draws = (draw() for _ in range(400))
        free = (item for item in draws if self.scene.room_around(item) > 0.002)
        item = next(filter(prefer, free), None) or first_fit(
            draw, lambda item: self.scene.room_around(item) > 0.002
        )
        self.scene = self.scene.with_item(item)
        return item.name

    def pick_other(self, min_height: float) -> Item:
        """One of the other things on the table that is at least so tall, or else the tallest."""
        others = [i for i in self.scene.on(self.scene.table) if i.name != self.wanted.name]
        tall = [i for i in others if i.height >= min(min_height, max(o.height for o in others))]
        return tall[self.rng.integers(len(tall))]

    def side(self) -> float:
        return float(self.rng.choice((-1, 1)))


def _none(_: Setting) -> None:
    """Leave the world as it is."""


def _too_far(s: Setting) -> None:
    table, ahead = s.scene.table, s.rng.uniform(0.9, 1.5)

    def draw() -> Item:
        point = table.point(ahead + s.rng.uniform(-0.08, 0.08), s.rng.uniform(-0.5, 0.5))
        return s.wanted.standing_at(point, s.wanted.pose.yaw)

    s.move(draw, s.scene.is_easy_to_take)


def _cluttered(s: Setting) -> None:
    room = s.rng.triangular(0.003, 0.003, 0.06)

    def draw() -> Item:
        direction = s.sight + s.side() * (pi / 2 + s.rng.uniform(-0.3, 0.15))
        item = s.pick_other(s.wanted.height)
        if s.rng.random() < 0.002:  # Both sides are taken.
            direction = s.sight + s.rng.uniform(-pi, pi)
        return beside(item, s.wanted, direction, room, direction + s.rng.uniform(-0.1, 0.1))

    s.culprit = s.move(draw)


def _put_in_front(s: Setting, wide_chance: float = 0.0) -> str:
    def draw() -> Item:
        item = s.pick_other(0.55 * s.wanted.height + 0.13)
        if s.rng.random() < wide_chance:
            size = (0.06, s.rng.uniform(0.25, 0.5), s.rng.uniform(0.3, 0.4))
            item = Item("shopping bag", Shape("box", size, colour=(0.75, 0.6, 0.4)), 1.5)
        direction = s.sight + pi + s.rng.normal(0, 0.12 if s.rng.random() < 0.8 else 0.7)
        return beside(item, s.wanted, direction, s.rng.uniform(0.02, 0.075), s.sight)

    return s.move(draw, lambda item: s.scene.table.covers(item.pose.position, 0.025))


def _occluded(s: Setting) -> None:
    s.culprit = _put_in_front(s)


def _not_present(s: Setting) -> None:
    if s.rng.random() < 0.3:
        _put_in_front(s)
    _take_away(s)


def _hidden_behind(s: Setting) -> None:
    s.culprit = _put_in_front(s, wide_chance=0.7)


def _taken_from_behind(s: Setting) -> None:
    _put_in_front(s, wide_chance=0.7)
    _take_away(s)


def _take_away(s: Setting) -> None:
    """Move the wanted object to the far end of the counter."""
    s.move(lambda: on_counter(s.scene, s.wanted, s.rng.uniform(0.75, 0.9), s.rng))


def _mislocalized(s: Setting) -> None:
    if s.rng.random() < 0.6:
        s.faults.miscount_within = s.rng.uniform(0.09, 0.15)
        s.faults.miscount = to_wheels(0.0, s.side() * s.rng.uniform(0.05, pi))
    else:
        skipped = s.rng.uniform(0.1, 0.65)
        s.faults.miscount_within = skipped + 0.08
        s.faults.miscount = to_wheels(skipped, s.rng.normal(0, 0.2))


def _motor_fault(s: Setting) -> None:
    gain, s.faults.weak_wheels_at = s.rng.uniform(0.0, 0.7), s.rng.uniform(0.5, 4.0)
    s.faults.wheel_gains = ((gain, gain), (gain, 1.0), (1.0, gain))[s.rng.integers(3)]


def _dropped(s: Setting) -> None:
    s.faults.grip_fails_after = s.rng.uniform(0.1, 7.0)
    s.faults.grip_fails_for = s.rng.uniform(0.05, 0.6)


def _path_blocked(s: Setting) -> None:
    item = min(s.scene.items, key=lambda item: item.pose.position[2])
    start = floor_point(s.route[0])

    def draw() -> Item:
        step = s.rng.integers(1, len(s.route))
        here, before = floor_point(s.route[step]), floor_point(s.route[step - 1])
        x, y = ahead_of((*here[:2], bearing(before, here)), 0.0, s.rng.uniform(-0.45, 0.45))
        return item.standing_at((x, y, 0.0), s.rng.uniform(-pi, pi))

    s.culprit = s.move(draw, lambda placed: s.scene.has_floor_for(placed, away_from=start))


def _place_occupied(s: Setting) -> None:
    item = s.scene.on(s.scene.counter)[0]
    s.culprit = s.move(lambda: on_counter(s.scene, item, s.rng.uniform(0.0, 0.15), s.rng))


def _too_wide(s: Setting) -> None:
    s.move(lambda: s.wanted.resized(s.rng.uniform(0.08, 0.135) / s.wanted.shape.size[0]))


def _camera_fault(s: Setting) -> None:
    s.faults.dead_pixels = min(s.rng.uniform(0.38, 1.1), 1.0)


def _emergency_stop(s: Setting) -> None:
    s.faults.runstop_at = s.rng.uniform(1.0, 42.0)


SCENARIOS: dict[str, Callable[[Setting], None]] = {
    "occluded": _occluded,
    "too_far": _too_far,
    "cluttered": _cluttered,
    "not_present": _not_present,
    "mislocalized": _mislocalized,
    "motor_fault": _motor_fault,
    "dropped": _dropped,
    "path_blocked": _path_blocked,
    "place_occupied": _place_occupied,
    "too_wide": _too_wide,
    "camera_fault": _camera_fault,
    "emergency_stop": _emergency_stop,
    "none": _none,
}
TRIALS = {"hidden_behind": _hidden_behind, "taken_from_behind": _taken_from_behind}
"""Twins that are often alike from every viewpoint, so that the robot should give both causes."""
CAUSE_OF_TRIAL = {"hidden_behind": "occluded", "taken_from_behind": "not_present"}
