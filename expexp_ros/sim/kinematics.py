"""Closed-form kinematics of the Fetch's wheels, arm and head, in the frame of its base."""

from math import acos, atan2, cos, hypot, pi, sin, sqrt

import numpy as np
from transforms3d.euler import euler2mat

from expexp_ros.sim import fetch
from expexp_ros.sim.fetch import ORIGINS
from expexp_ros.sim.shapes import Array, wrap

_PAN = np.add(ORIGINS["torso_lift"], ORIGINS["shoulder_pan"])
_NECK = np.add(ORIGINS["torso_lift"], ORIGINS["head_pan"])
_SHOULDER_AHEAD, _, _SHOULDER_UP = ORIGINS["shoulder_lift"]
_UPPER_ARM = ORIGINS["upperarm_roll"][0] + ORIGINS["elbow_flex"][0]
_FOREARM = ORIGINS["forearm_roll"][0] + ORIGINS["wrist_flex"][0]
_HAND = ORIGINS["wrist_roll"][0] + fetch.GRIPPER_LENGTH
_MARGIN = 0.01
"""Radians kept clear of each joint limit."""


def to_twist(left: float, right: float) -> tuple[float, float]:
    """Forward and turning motion, from that of the wheels."""
    radius = fetch.WHEEL_RADIUS
    return (left + right) * radius / 2, (right - left) * radius / fetch.WHEEL_TRACK


def to_wheels(forward: float, turn: float) -> tuple[float, float]:
    """The wheels' motion, from forward and turning motion."""
    swing = turn * fetch.WHEEL_TRACK / 2
    return (forward - swing) / fetch.WHEEL_RADIUS, (forward + swing) / fetch.WHEEL_RADIUS


def solve_arm(point: Array, yaw: float, pitch: float, torso: float) -> Array | None:
    """The seven arm joints that put the gripper at `point`, or None if it is out of reach.

    The gripper points along `yaw` and `pitch` (positive is down), and its fingers are level. With
    the upper arm unrolled, three joints place the wrist, and the three that meet there turn it.
    """
    hand = euler2mat(yaw, pitch, 0.0, "rzyx")
    x, y, z = point - _HAND * hand[:, 0] - _PAN
    pan = atan2(y, x)
    ahead = hypot(x, y) - _SHOULDER_AHEAD
    up = z - torso - _SHOULDER_UP
    bend = (ahead**2 + up**2 - _UPPER_ARM**2 - _FOREARM**2) / (2 * _UPPER_ARM * _FOREARM)
    if abs(bend) > 1:
        return None
    elbow = acos(bend)
    lift = -atan2(up, ahead) - atan2(_FOREARM * sin(elbow), _UPPER_ARM + _FOREARM * cos(elbow))

    wrist = euler2mat(pan, lift + elbow, 0.0, "rzyx").T @ hand
    flex = acos(min(wrist[0, 0], 1.0))
    roll = atan2(wrist[1, 0], -wrist[2, 0])
    if abs(roll) > pi / 2:
        flex = -flex
        roll = wrap(roll + pi)
    rest = euler2mat(roll, flex, 0.0, "rxyz").T @ wrist
    arm = np.array([pan, lift, 0.0, elbow, roll, flex, atan2(rest[2, 1], rest[1, 1])])
    within = (arm > fetch.LOWER[fetch.ARM] + _MARGIN) & (arm < fetch.UPPER[fetch.ARM] - _MARGIN)
    return arm if within.all() else None


def furthest_reach(height: float, pitch: float, torso: float) -> float:
    """How far ahead of the base's middle the gripper gets, at a height and pitch."""
    up = height + _HAND * sin(pitch) - _PAN[2] - torso - _SHOULDER_UP
    arm = sqrt(max((_UPPER_ARM + _FOREARM) ** 2 - up**2, 0.0))
    return float(_PAN[0] + _SHOULDER_AHEAD + arm + _HAND * cos(pitch))


def camera_pose(joints: Array) -> tuple[Array, Array]:
    """The camera's position and rotation. It looks along its own x."""
    pan, tilt = joints[fetch.HEAD]
    rotation = euler2mat(pan, tilt, 0.0, "rzyx")
    ahead, _, up = ORIGINS["head_tilt"]
    hinge = _NECK + np.array([ahead * cos(pan), ahead * sin(pan), up + joints[fetch.TORSO]])
    return hinge + rotation @ fetch.CAMERA_OFFSET, rotation


def aim_head(point: Array, torso: float) -> Array:
    """The pan and tilt that bring `point` nearest to the middle of the picture."""
    x, y, z = point - _NECK
    ahead, _, up = ORIGINS["head_tilt"]
    angles = (atan2(y, x), atan2(torso + up - z, hypot(x, y) - ahead))
    return np.clip(angles, fetch.LOWER[fetch.HEAD] + _MARGIN, fetch.UPPER[fetch.HEAD] - _MARGIN)
