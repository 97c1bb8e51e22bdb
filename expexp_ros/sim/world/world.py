"""The true world: physics, and the hardware faults between it and the robot's software."""

from dataclasses import dataclass
from math import inf

from numpy.random import Generator

from expexp_ros.sim import fetch
from expexp_ros.sim.hardware import TICK, MotorFeedback
from expexp_ros.sim.physics import Snapshot, start_physics
from expexp_ros.sim.scene import Scene
from expexp_ros.sim.shapes import Array
from expexp_ros.sim.world.sensors import RayCastSensors
from expexp_ros.task.features import distance

WHEEL_SPEED_NOISE = 0.1
"""Radians per second, at a noise level of 1."""


@dataclass
class Faults:
    """What is wrong with the hardware, or will be. Times are seconds into the episode."""

    weak_wheels_at: float = inf
    wheel_gains: tuple[float, float] = (1.0, 1.0)
    runstop_at: float = inf
    dead_pixels: float = 0.0
    miscount_within: float = -inf
    """The wheel encoders jump by `miscount` radians once the robot is this near to the table."""
    miscount: tuple[float, float] = (0.0, 0.0)
    miscounted: bool = False
    grip_fails_after: float = inf
    """The gripper lets go for `grip_fails_for` seconds, this long after it has raised its load."""
    grip_fails_for: float = 0.0


class World:
    """A running scene. The robot's software gets only `MotorFeedback` and `sensors` from it."""

    def __init__(
        self, scene: Scene, faults: Faults, rng: Generator, noise: float, simulator: str, gui: bool
    ) -> None:
        self._scene = scene
        self._table = scene.table
        self._faults = faults
        self._rng = rng
        self._noise = noise
        self.sensors = RayCastSensors(scene, rng, noise, faults.dead_pixels)
        self._physics = start_physics(simulator, scene, gui=gui)
        self.snapshot: Snapshot

    @property
    def scene(self) -> Scene:
        """Where everything is now."""
        return self.snapshot.applied_to(self._scene)

    def step(self, command: Array, time: float) -> MotorFeedback:
        """Send joint velocities to the motors for one tick."""
        runstop = time >= self._faults.runstop_at
        self.snapshot = self._physics.step(self._motor_output(command, time, runstop))
        self.sensors.update(self.snapshot)
        self._trigger_faults()

        positions = self.snapshot.positions.copy()
        if self._faults.miscounted:
            positions[fetch.WHEELS] += self._faults.miscount
        velocities = self.snapshot.velocities.copy()
        velocities[fetch.WHEELS] += self._rng.normal(0, WHEEL_SPEED_NOISE * self._noise, 2)
        return MotorFeedback(positions, velocities, runstop)

    def close(self) -> None:
        self._physics.close()

    def _motor_output(self, command: Array, time: float, runstop: bool) -> Array:
        """The velocities that the motors make of a command."""
        faults = self._faults
        output = command.copy()
        if time >= faults.weak_wheels_at:
            output[fetch.WHEELS] *= faults.wheel_gains
        if runstop:
            output[: fetch.FINGERS.start] = 0.0
            output[fetch.HEAD] = 0.0
        if faults.grip_fails_after <= 0 < faults.grip_fails_for:
            output[fetch.FINGERS] = fetch.MAX_SPEED[fetch.FINGERS]
            faults.grip_fails_for -= TICK
        return output

    def _trigger_faults(self) -> None:
        """Advance the faults that wait for a raised load, or for the robot to near the table."""
        faults = self._faults
        if faults.grip_fails_for > 0 and self._is_carrying():
            faults.grip_fails_after -= TICK
        x, y, z = self.snapshot.poses[0, :3]
        if distance((x, y, z), self._table.stand) < faults.miscount_within:
            faults.miscounted = True

    def _is_carrying(self) -> bool:
        heights = zip(self.snapshot.poses[1:, 2], self._scene.items, strict=True)
        return any(now > item.pose.position[2] + 0.04 for now, item in heights)
