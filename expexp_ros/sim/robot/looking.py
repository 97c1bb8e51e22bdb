"""The skills `segment` and `detect`."""

from math import dist

import numpy as np
from numpy.typing import NDArray

from expexp_ros.house.plan import DINING_TABLE
from expexp_ros.sim.furniture import HALF_WIDTH, NEAR_EDGE, surface_of
from expexp_ros.sim.objects import Item
from expexp_ros.sim.robot.driving import go_to_pose
from expexp_ros.sim.robot.head import look_at, observe
from expexp_ros.sim.robot.memory import SAME_PLACE
from expexp_ros.sim.robot.planner import reach_for
from expexp_ros.sim.robot.robot import ActionFailedError, Robot, Ticks
from expexp_ros.sim.shapes import ahead_of
from expexp_ros.sim.volume import points_inside
from expexp_ros.task.features import bearing

SIGNALS = ("surface_seen", "unseen_share", "seen_from_side", "reach")
"""What these skills measure. It holds for one attempt at the task."""
SIDESTEP = 0.6
"""Metres along the table to another viewpoint."""
_OFFSETS = np.array([(x, y, 0.0) for x in (-0.025, 0, 0.025) for y in (-0.025, 0, 0.025)])
"""The object may stand this far from where the robot remembers it. The best hidden spot counts."""


def segment(robot: Robot) -> Ticks:
    """Sweep the table: confirm that its top is where the map says, and note what stands on it."""
    table = surface_of(robot.house, DINING_TABLE)
    lefts = np.linspace(0.08 - HALF_WIDTH, HALF_WIDTH - 0.08, 7)
    aheads = np.linspace(NEAR_EDGE + 0.08, table.far_edge - 0.15, 6)
    top = robot.localizer.to_base(np.array([table.point(a, b) for a in aheads for b in lefts]))
    readings = []
    for ahead, left in ((0.75, 0.6), (0.75, -0.6), (0.95, 0.0)):
        yield from observe(robot, table.point(ahead, left), frames=3)
        readings.append(robot.sensors.depth_beyond(top))
    beyond = np.fmax.reduce(readings)
    # A point that something hides may be table or not. Tableware hides only a few.
    there = np.sum(np.abs(beyond) < 0.04)
    missing = np.sum(beyond >= 0.04)
    seen = float(there / max(there + missing, 0.4 * np.isfinite(beyond).sum(), 1))
    robot.signals["surface_seen"] = seen
    if robot.signals["camera_valid"] < 0.5 or seen < 0.9:
        raise ActionFailedError


def detect(robot: Robot) -> Ticks:
    """Recognise the wanted object from where the robot will have to grasp it.

    Before it gives up, the robot looks from the side, to learn whether the object is there at all.
    """
    yield from observe(robot, robot.memory[robot.wanted].item.pose.position, frames=6)
    track = robot.memory[robot.wanted]
    robot.signals["reach"] = reach_for(track.item)
    if not track.confirmed:
        yield from _look_from_sides(robot, track.item)
        raise ActionFailedError


def _look_from_sides(robot: Robot, remembered: Item) -> Ticks:
    """Measure how much of the object shows from beside the stand, and how much space is hidden."""
    stand = robot.localizer.pose
    spot = remembered.pose.position
    space = (points_inside(remembered.shape, remembered.pose) + _OFFSETS[:, None]).reshape(-1, 3)

    def seen_empty() -> NDArray[np.bool_]:
        beyond = robot.sensors.depth_beyond(robot.localizer.to_base(space))
        return beyond.reshape(len(_OFFSETS), -1) > 0.015

    empty = seen_empty()
    glimpse = 0.0
    for side in (SIDESTEP, -SIDESTEP):
        x, y = ahead_of(stand, 0.05, side)
        yield from go_to_pose(robot, (x, y, bearing((x, y, 0.0), spot)))
        yield from look_at(robot, spot)
        for _ in range(3):
            empty |= seen_empty()
            for seen in robot.take_frame():
                there = dist(seen.item.pose.position, spot) < SAME_PLACE
                if there and seen.item.name in (robot.wanted, ""):
                    glimpse = max(glimpse, seen.share)
            yield
        unseen = 1 - float(empty.mean(1).min())
        robot.signals["unseen_share"] = unseen
        robot.signals["seen_from_side"] = glimpse
        if glimpse or unseen < 0.5:
            break
    yield from go_to_pose(robot, stand)
