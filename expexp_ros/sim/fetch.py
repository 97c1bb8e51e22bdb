"""The Fetch: its published joint origins and limits, drawn with boxes and cylinders."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf, sqrt

import numpy as np
from transforms3d.quaternions import axangle2quat

from expexp_ros.sim.shapes import Pose, Shape
from expexp_ros.task.state import Vector

WHEEL_RADIUS = 0.0605
WHEEL_TRACK = 0.37476
AXLE_HEIGHT = 0.055325
BASE_HEIGHT = WHEEL_RADIUS - AXLE_HEIGHT
"""How far base_link is above the floor."""
BASE_RADIUS = 0.275
FINGER_TRAVEL = 0.05
GRIPPER_LENGTH = 0.16645
"""From wrist_roll_link to the point between the fingers."""
CAMERA_OFFSET: Vector = (0.055, 0.0, 0.0225)
"""From head_tilt_link."""
LASER_OFFSET: Vector = (0.235, 0.0, 0.2878)

X = (1.0, 0.0, 0.0)
Y = (0.0, 1.0, 0.0)
Z = (0.0, 0.0, 1.0)
_ALONG_X = (sqrt(0.5), 0.0, sqrt(0.5), 0.0)
_WHITE = (0.92, 0.92, 0.94)
_BLUE = (0.1, 0.4, 0.75)
_DARK = (0.15, 0.15, 0.17)


@dataclass(frozen=True)
class Joint:
    """A revolute or prismatic joint. Limits are in m or rad, per second, and N or N m."""

    axis: Vector
    speed: float
    effort: float
    lower: float = -inf
    upper: float = inf
    slides: bool = False


@dataclass(frozen=True)
class Link:
    """A rigid part. `name` lacks the ending `_link`, and its joint has the ending `_joint`."""

    name: str
    parent: str
    origin: Vector
    joint: Joint | None
    mass: float
    shapes: tuple[Shape, ...]
    centre_of_mass: Vector | None = None

    @property
    def centre(self) -> Vector:
        return self.centre_of_mass or self.shapes[0].pose.position


def _box(size: Vector, at: Vector, colour: Vector = _WHITE, friction: float = 0.8) -> Shape:
    return Shape("box", size, Pose(at), colour, friction)


def _tube(length: float, width: float, colour: Vector) -> tuple[Shape, ...]:
    """A piece of arm, and the round housing of the joint at its start."""
    tube = Shape("cylinder", (width, width, length), Pose((length / 2, 0, 0), _ALONG_X), colour)
    return tube, Shape("sphere", (width, width, width), colour=colour, solid=False)


def _caster(x: float, y: float, clearance: float) -> Shape:
    at = Pose((x, y, 0.03 - BASE_HEIGHT + clearance))
    return Shape("sphere", (0.06, 0.06, 0.06), at, _DARK, friction=0.0)


def _wheel(name: str, side: int) -> Link:
    size = 2 * WHEEL_RADIUS
    # The floor meets a ball, so that the wheel has one point of contact in every engine.
    ball = Shape("sphere", (size, size, size), colour=_DARK, friction=1.5)
    origin = (0.0012914, side * WHEEL_TRACK / 2, AXLE_HEIGHT)
    return Link(name, "base", origin, Joint(Y, 17.4, 8.85), 4.3, (ball,))


def _finger(name: str, side: int, effort: float) -> Link:
    joint = Joint((0.0, side, 0.0), 0.05, effort, 0.0, FINGER_TRAVEL, slides=True)
    pad = _box((0.075, 0.012, 0.026), (-0.0125, side * (0.006 - 0.015425), 0.0), _DARK, 1.5)
    return Link(name, "wrist_roll", (GRIPPER_LENGTH, side * 0.015425, 0.0), joint, 0.08, (pad,))


_BASE = (
    Shape("cylinder", (2 * BASE_RADIUS, 2 * BASE_RADIUS, 0.23), Pose((0, 0, 0.145)), _WHITE),
    _box((0.36, 0.38, 0.1), (-0.02, 0.0, 0.309), _BLUE),
    _box((0.1, 0.26, 0.62), (-0.19, 0.0, 0.66), _DARK),
    # The robot rests on its wheels and front casters; the rear ones only catch it.
    *(_caster(0.21, y, 0.0) for y in (-0.12, 0.12)),
    *(_caster(-0.21, y, 0.001) for y in (-0.12, 0.12)),
)
_HAND = (
    _box((0.08, 0.12, 0.06), (GRIPPER_LENGTH - 0.09, 0.0, 0.0), _BLUE),
    *_tube(0.04, 0.08, _WHITE),
)
_HEAD = (
    _box((0.16, 0.28, 0.1), (-0.03, 0, 0.02)),
    _box((0.01, 0.2, 0.04), (0.048, 0, 0.02), _DARK),
)

# fmt: off
LINKS = (
    Link("base", "", (0, 0, 0), None, 70.0, _BASE, (0.05, 0.0, 0.15)),
    _wheel("l_wheel", 1),
    _wheel("r_wheel", -1),
    Link("torso_lift", "base", (-0.086875, 0, 0.37743), Joint(Z, 0.1, 450, 0, 0.38615, True),
         14.0, (_box((0.13, 0.3, 0.58), (0.0, 0.0, 0.31)),)),
    Link("shoulder_pan", "torso_lift", (0.119525, 0, 0.34858),
         Joint(Z, 1.256, 33.82, -1.6056, 1.6056), 2.6, (_box((0.2, 0.12, 0.1), (0.06, 0, 0.02)),)),
    Link("shoulder_lift", "shoulder_pan", (0.117, 0, 0.06), Joint(Y, 1.454, 131.76, -1.221, 1.518),
         2.7, _tube(0.219, 0.12, _BLUE)),
    Link("upperarm_roll", "shoulder_lift", (0.219, 0, 0), Joint(X, 1.571, 76.94),
         2.3, _tube(0.133, 0.11, _WHITE)),
    Link("elbow_flex", "upperarm_roll", (0.133, 0, 0), Joint(Y, 1.521, 66.18, -2.251, 2.251),
         2.1, _tube(0.197, 0.11, _BLUE)),
    Link("forearm_roll", "elbow_flex", (0.197, 0, 0), Joint(X, 1.571, 29.35),
         1.7, _tube(0.1245, 0.09, _WHITE)),
    Link("wrist_flex", "forearm_roll", (0.1245, 0, 0), Joint(Y, 2.268, 25.7, -2.16, 2.16),
         1.7, _tube(0.1385, 0.085, _BLUE)),
    Link("wrist_roll", "wrist_flex", (0.1385, 0, 0), Joint(X, 2.268, 7.36), 1.6, _HAND),
    # One finger squeezes with less force than the other holds, which keeps a load in the middle.
    _finger("r_gripper_finger", 1, 60.0),
    _finger("l_gripper_finger", -1, 40.0),
    Link("head_pan", "torso_lift", (0.053125, 0, 0.603001), Joint(Z, 1.57, 0.32, -1.57, 1.57),
         0.5, (_box((0.2, 0.16, 0.06), (0.03, 0.0, 0.04), _BLUE),), (0, 0, 0)),
    Link("head_tilt", "head_pan", (0.14253, 0, 0.057999), Joint(Y, 1.57, 0.68, -0.76, 1.45),
         0.5, _HEAD, (0, 0, 0)),
)
# fmt: on
ORIGINS = {link.name: link.origin for link in LINKS}
JOINTS = {link.name: link.joint for link in LINKS if link.joint}
JOINT_NAMES = tuple(f"{name}_joint" for name in JOINTS)
"""The order of every array of joint values."""
WHEELS = slice(0, 2)
TORSO = 2
ARM = slice(3, 10)
FINGERS = slice(10, 12)
HEAD = slice(12, 14)
MAX_SPEED = np.array([joint.speed for joint in JOINTS.values()])
LOWER = np.array([joint.lower for joint in JOINTS.values()])
UPPER = np.array([joint.upper for joint in JOINTS.values()])

TUCKED_ARM = np.array([1.32, 1.40, -0.2, 1.72, 0.0, 1.66, 0.0])
OPEN = FINGER_TRAVEL - 0.0005
RESTING = (0.0, 0.0, 0.05, *TUCKED_ARM.tolist(), OPEN, OPEN, 0.0, 0.0)


def link_poses(base: Pose, joints: Sequence[float]) -> dict[str, Pose]:
    """Each link's pose in its parent's frame. That of the base is `base`."""
    poses = {LINKS[0].name: base}
    for (name, joint), value in zip(JOINTS.items(), joints, strict=True):
        travel = value if joint.slides else 0.0
        angle = 0.0 if joint.slides else value
        position = ORIGINS[name] + np.multiply(joint.axis, travel)
        orientation = axangle2quat(joint.axis, angle, is_normalized=True)
        poses[name] = Pose.from_values([*position.tolist(), *orientation.tolist()])
    return poses
