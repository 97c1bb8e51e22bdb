"""The robot's software below its skills: what it believes, and its joint and wheel control."""

from collections.abc import Iterator
from dataclasses import replace
from math import inf

import numpy as np

from expexp_ros.house.plan import House
from expexp_ros.sim import fetch
from expexp_ros.sim.physics import TICK
from expexp_ros.sim.robot.localization import Localizer, to_twist, to_wheels
from expexp_ros.sim.robot.memory import Memory
from expexp_ros.sim.robot.planner import WIDEST_GRASP, Grasp, Path
from expexp_ros.sim.shapes import Array, Pose, as_vector
from expexp_ros.sim.world.sensors import Detection, Sensors
from expexp_ros.sim.world.world import Readings

type Ticks = Iterator[None]
"""A skill, or a part of one. It yields each time that it wants a tick to pass."""

ACCELERATION, TURN_ACCELERATION = 1.0, 4.0
CORRIDOR = fetch.BASE_RADIUS + 0.045
"""Half the width of floor that must be free ahead."""
EMPTY_GRIP = 0.02
PATIENCE = {"runstop": 0.5, "wheels": 2.0, "grip": 0.2}
"""Seconds for which each kind of trouble may last before the action is given up."""
_SPEED = 0.7 * fetch.MAX_SPEED
_SPEED[fetch.TORSO], _SPEED[fetch.FINGERS] = fetch.MAX_SPEED[fetch.TORSO], 0.05


class ActionFailedError(Exception):
    """A skill gives up. It carries no reason: finding that is the explainer's job."""


class Robot:
    """Skills set `targets` and call `drive`; `command` and `update` run once in each tick."""

    def __init__(self, house: House, wanted: str, localizer: Localizer, memory: Memory) -> None:
        self.house, self.wanted, self.localizer, self.memory = house, wanted, localizer, memory
        self.sensors: Sensors
        self.positions, self.targets = np.array(fetch.RESTING), np.array(fetch.RESTING)
        self.velocity = self.commanded = self._asked = (0.0, 0.0)
        self.signals: dict[str, float] = {"gripper_limit": WIDEST_GRASP, "wheel_response": 1.0}
        self.grasps: list[Grasp] = []
        self.grasp: Grasp | None = None
        """How it holds the object, while it believes that it does."""
        self.way_back: Path = []
        """From where the arm is to the carrying pose."""
        self.squeezing = self.driving = self.delivered = False
        self._ticks = 0
        self._wheel_sums = [[1.0, 1.0], [1.0, 1.0]]
        self._trouble = dict.fromkeys(PATIENCE, 0.0)

    @property
    def gripper_gap(self) -> float:
        return max(float(self.positions[fetch.FINGERS].sum()), 0.0)

    def drive(self, forward: float, turn: float) -> None:
        """Ask for a velocity, in this tick only."""
        self._asked = forward, turn

    def halt(self) -> None:
        """Hold the arm and head where they are."""
        self.targets[:] = self.positions
        self._asked, self.driving = (0.0, 0.0), False
        if self.gripper_gap < EMPTY_GRIP:
            self.grasp = None
        self._trouble = dict.fromkeys(PATIENCE, 0.0)

    def command(self) -> Array:
        """The velocity for each joint in the next tick."""
        (forward, turn), (asked_forward, asked_turn) = self.commanded, self._asked
        self.commanded = (
            forward + limit(asked_forward - forward, ACCELERATION * TICK),
            turn + limit(asked_turn - turn, TURN_ACCELERATION * TICK),
        )
        self._asked = (0.0, 0.0)
        if self.squeezing:
            self.targets[fetch.FINGERS] = self.gripper_gap / 2, -1.0
        velocities = (self.targets - self.positions) * (0.9 / TICK)
        # The arm's joints arrive together, so that it stays on the path that was checked.
        velocities[fetch.ARM] /= max(np.abs(velocities / _SPEED)[fetch.ARM].max(), 1.0)
        velocities = np.minimum(np.maximum(velocities, -_SPEED), _SPEED)
        velocities[fetch.WHEELS] = to_wheels(*self.commanded)
        return velocities

    def update(self, readings: Readings) -> None:
        """Take in what the drivers report."""
        self.positions, signals = readings.positions, self.signals
        wheels = readings.velocities[fetch.WHEELS].tolist()
        self.velocity = to_twist(*wheels)
        self.localizer.roll(readings.positions[fetch.WHEELS].tolist())
        for sums, asked, got in zip(
            self._wheel_sums, to_wheels(*self.commanded), wheels, strict=True
        ):
            if abs(asked) > 0.5:
                sums[:] = 0.8 * sums[0] + asked * got, 0.8 * sums[1] + asked * asked
        signals["wheel_response"] = max(min(got / asked for got, asked in self._wheel_sums), 0.0)
        signals["runstop"], signals["gripper_gap"] = float(readings.runstop), self.gripper_gap
        if self._ticks % (2 if self.driving else 10) == 0:
            self._scan()
        self._ticks += 1

    def check_health(self) -> None:
        """Give up the action if the hardware has not done as told for too long."""
        troubles = {
            "runstop": self.signals["runstop"] > 0,
            "wheels": self.driving and self.signals["wheel_response"] < 0.6,
            "grip": self.grasp is not None and self.gripper_gap < EMPTY_GRIP,
        }
        for kind, present in troubles.items():
            self._trouble[kind] = self._trouble[kind] + TICK if present else 0.0
            if self._trouble[kind] >= PATIENCE[kind]:
                raise ActionFailedError

    def settle(self, joints: slice, tolerance: float = 0.004, seconds: float = 6.0) -> Ticks:
        """Wait until joints are at their targets."""
        for _ in range(round(seconds / TICK)):
            if np.abs(self.targets[joints] - self.positions[joints]).max() < tolerance:
                return
            yield
        raise ActionFailedError

    def move_arm(self, arm: Array) -> Ticks:
        """Move the arm straight to about this pose."""
        self.targets[fetch.ARM] = arm
        yield from self.settle(fetch.ARM, tolerance=0.03)

    def reach_out(self, way_back: Path) -> Ticks:
        """Follow a path in reverse. Wherever it is stopped, the robot knows its way back."""
        for i in reversed(range(len(way_back))):
            yield from self.move_arm(way_back[i])
            self.way_back = way_back[i:]
        yield from self.settle(fetch.ARM)

    def draw_back(self) -> Ticks:
        """Return the arm to the carrying pose, with open fingers unless it holds something."""
        if self.grasp is None:
            self.squeezing, self.targets[fetch.FINGERS] = False, fetch.OPEN
            yield from self.settle(fetch.FINGERS, tolerance=0.002)
        while self.way_back:
            yield from self.move_arm(self.way_back[0])
            del self.way_back[0]

    def take_frame(self) -> list[Detection]:
        """What the camera detects now, in the map frame."""
        self.signals["camera_valid"] = self.sensors.valid_share()
        detections = []
        for seen in self.sensors.detect():
            position = as_vector(self.localizer.to_map(np.array(seen.item.pose.position)))
            pose = Pose.upright(*position, seen.item.pose.yaw + self.localizer.pose[2])
            detections.append(replace(seen, item=replace(seen.item, pose=pose)))
        return detections

    def _scan(self) -> None:
        scan = self.sensors.scan()
        # At a table the estimate is left alone, so that what was seen stays where it was seen.
        self.localizer.match(scan, correct=self.driving)
        in_the_way = (np.abs(scan[:, 1]) < CORRIDOR) & (scan[:, 0] > fetch.LASER_OFFSET[0])
        self.signals["free_ahead"] = min(float(scan[in_the_way, 0].min(initial=inf)), 3.0)
        self.signals["scan_fit"] = self.localizer.fit
        self.signals["camera_valid"] = self.sensors.valid_share()


def limit(value: float, bound: float) -> float:
    """`value`, kept between `-bound` and `bound`."""
    return max(-bound, min(bound, value))
