"""Point the head camera and take frames."""

from expexp_ros.sim import fetch
from expexp_ros.sim.kinematics import aim_head
from expexp_ros.sim.robot.robot import Robot, Ticks
from expexp_ros.task.state import Vector


def look_at(robot: Robot, point: Vector) -> Ticks:
    """Turn the head to a point on the map."""
    torso = robot.positions[fetch.TORSO]
    robot.targets[fetch.HEAD] = aim_head(robot.localizer.to_base(point), torso)
    yield from robot.settle(fetch.HEAD, tolerance=0.02)


def observe(robot: Robot, point: Vector, frames: int = 4) -> Ticks:
    """Look at a point, and remember what is there."""
    yield from look_at(robot, point)
    for _ in range(frames):
        robot.memory.add(robot.take_frame())
        yield
