"""A person who does as advised. They get a verb and a target, and change only that target."""

from collections.abc import Callable
from math import inf

from expexp_ros.errors import require_known
from expexp_ros.sim.objects import Item
from expexp_ros.sim.robot import Robot
from expexp_ros.sim.scenarios import Setting
from expexp_ros.sim.scene import on_counter, within_easy_reach

NARROW = 0.066
OUTDOORS = (-1.5, -1.5, 0.0)


def _move_aside(s: Setting, item: Item) -> None:
    table, rng = s.scene.table, s.rng
    if item in s.scene.on(table):
        s.move(lambda: item.standing_at(table.point(rng.uniform(1, 1.6), rng.uniform(0.6, 0.85))))
    elif item in s.scene.on(s.scene.counter):
        s.move(lambda: on_counter(s.scene, item, rng.uniform(0.5, 0.9), rng))
    else:
        s.move(lambda: item.standing_at((OUTDOORS[0] + rng.uniform(0, 9), *OUTDOORS[1:])))


def _put_on_table(s: Setting, item: Item) -> None:
    s.move(lambda: within_easy_reach(item, s.scene.table, s.rng), prefer=s.scene.is_easy_to_take)


def _swap_narrower(s: Setting, item: Item) -> None:
    s.scene = s.scene.with_item(item.resized(min(NARROW / min(item.shape.size[:2]), 1.0)))


_ON_THINGS: dict[str, Callable[[Setting, Item], None]] = {
    "move_aside": _move_aside,
    "bring_closer": _put_on_table,
    "put_on_table": _put_on_table,
    "swap_narrower": _swap_narrower,
}
_ON_THE_ROBOT = {
    "relocalize": ("robot",),
    "release": ("emergency stop",),
    "call_technician": ("wheels", "camera"),
}


def follow_advice(setting: Setting, robot: Robot, verb: str, target: str) -> None:
    """Change the world as a recovery's verb and target say."""
    if require_known("recovery verb", verb, [*_ON_THINGS, *_ON_THE_ROBOT]) in _ON_THINGS:
        require_known("thing", target, [item.name for item in setting.scene.items])
        _ON_THINGS[verb](setting, setting.scene[target])
        return
    match require_known(f"target of {verb}", target, _ON_THE_ROBOT[verb]):
        case "robot":
            robot.localizer.pose = setting.scene.robot.planar
        case "emergency stop":
            setting.faults.runstop_at = inf
        case "wheels":
            setting.faults.weak_wheels_at = inf
        case "camera":
            setting.faults.dead_pixels = 0.0
