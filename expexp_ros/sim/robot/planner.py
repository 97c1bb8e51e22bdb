"""Grasps and arm paths, checked for collisions in the world as the robot believes it to be."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from math import atan2, ceil, cos, pi, radians, sin

import mujoco
import numpy as np

from expexp_ros.sim import fetch, mjcf
from expexp_ros.sim.kinematics import furthest_reach, solve_arm
from expexp_ros.sim.objects import Item
from expexp_ros.sim.scene import Scene
from expexp_ros.sim.shapes import Array, ahead_of, as_vector, wrap

WORKING_TORSO = 0.38
WIDEST_GRASP = 2 * fetch.FINGER_TRAVEL - 0.012
GRASP_DEPTH = 0.025
"""How far below its top an object is held."""
PITCHES = tuple(map(radians, (88, 74, 55)))
"""Of the gripper, best first."""
CLEARANCE = 0.004
"""Metres kept free around each obstacle."""
type ArmPath = list[Array]
type _Transform = tuple[Array, Array]
"""A position and a quaternion, as MuJoCo takes them."""


def _carrying_pose() -> Array:
    """High, close to the body, and to the left of the camera's view.

    The fingers close along the line from the robot's middle, so that turns press the load against
    a finger and do not work it loose.
    """
    pan = 0.8
    point = np.array([*ahead_of((0.033, 0.0, pan), 0.555), 1.02])
    arm = solve_arm(point, pan, radians(85), WORKING_TORSO)
    if arm is None:
        raise AssertionError("the carrying pose is out of reach")
    arm[-1] += pi / 2
    return arm


CARRYING = _carrying_pose()


@dataclass(frozen=True)
class Grasp:
    """Where the gripper goes and how it points, in the base's frame."""

    point: Array
    yaw: float
    pitch: float

    @property
    def approach(self) -> Array:
        """The unit vector along which the gripper points."""
        level = cos(self.pitch)
        return np.array([cos(self.yaw) * level, sin(self.yaw) * level, -sin(self.pitch)])


def reach_for(item: Item) -> float:
    """How far from the robot's middle an item at this height can be grasped."""
    height = item.pose.position[2] + item.height / 2 - GRASP_DEPTH
    return furthest_reach(height, min(PITCHES), WORKING_TORSO)


def sample_grasps(item: Item, centre: Array, yaw: float) -> list[Grasp]:
    """Grasps from the robot's side that fit an item, from its shape alone.

    `centre` and `yaw` are the item's, in the base's frame.
    """
    point = centre + np.array([0.0, 0.0, item.height / 2 - GRASP_DEPTH])
    radial = atan2(point[1], point[0])
    length, width, _ = item.shape.size
    if item.shape.kind == "cylinder":
        options = [(turn, width) for turn in (0.0, 0.35, -0.35, 0.7, -0.7)]
    else:
        options = [(wrap(yaw + i * pi / 2 - radial), (width, length)[i % 2]) for i in range(4)]
    turns = [turn for turn, across in options if abs(turn) < 0.9 and across <= WIDEST_GRASP]
    return [Grasp(point, radial + turn, p) for p in PITCHES for turn in sorted(turns, key=abs)]


def _line(grasp: Grasp, start: Array, end: Array) -> ArmPath:
    """The arm's poses along a straight line after `start`, as far as it is in reach."""
    count = max(ceil(float(np.linalg.norm(end - start)) / 0.03), 1)
    path = []
    for point in np.linspace(start, end, count + 1)[1:]:
        arm = solve_arm(point, grasp.yaw, grasp.pitch, WORKING_TORSO)
        if arm is None:
            break
        path.append(arm)
    return path


def _interpolate(path: ArmPath) -> Iterator[Array]:
    """Poses along a path, close enough together that nothing slips between them."""
    yield path[0]
    for start, end in pairwise(path):
        count = max(ceil(np.abs(end - start).max() / 0.08), 1)
        yield from np.linspace(start, end, count + 1)[1:]


class Planner:
    """Plans around a scene's items. The first of them is the one to be picked or placed."""

    def __init__(self, scene: Scene) -> None:
        def padded(item: Item) -> Item:
            size = as_vector(np.add(item.shape.size, 2 * CLEARANCE))
            return replace(item, shape=replace(item.shape, size=size))

        load, *others = scene.items
        scene = replace(scene, items=(load.resized(1.0, 0.9), *map(padded, others)))
        self._model, self._data = mjcf.build_model(scene)
        self._data.qpos[mjcf.JOINT_QPOS][fetch.FINGERS] = fetch.OPEN
        self._load = self._model.nbody - len(scene.items)
        self._load_pose = self._data.qpos[mjcf.ITEM_QPOS][:7]
        self._resting = self._load_pose.copy()
        self._hand = self._model.body("wrist_roll").id
        self._moving = np.zeros(self._model.nbody, bool)
        self._moving[self._model.body("shoulder_lift").id : self._model.body("head_pan").id] = True

    def plan(self, grasps: Iterable[Grasp]) -> tuple[Grasp, ArmPath, ArmPath] | None:
        """The first grasp that can be reached both with an empty hand and with the load.

        Returns it with those two paths, each from the grasp to the carrying pose.
        """
        for grasp in grasps:
            arm = solve_arm(grasp.point, grasp.yaw, grasp.pitch, WORKING_TORSO)
            if arm is None:
                continue
            backed_off = grasp.point - 0.07 * grasp.approach
            for top in (1.12, 1.04):
                empty = [arm, *_line(grasp, grasp.point, backed_off)]
                empty += _line(grasp, backed_off, _raised(backed_off, top))
                way_in = self._complete(empty, holding=False)
                if not way_in:
                    continue
                loaded = [arm, *_line(grasp, grasp.point, _raised(grasp.point, top))]
                way_out = self._complete(loaded, holding=True)
                if way_out:
                    return grasp, way_in, way_out
        return None

    def _complete(self, start: ArmPath, *, holding: bool) -> ArmPath | None:
        """Go on to the carrying pose: pull the arm in, if need be after a swing past something."""
        if not self._is_clear(start, holding=holding):
            return None
        for swing in (0.0, 0.35, -0.35, CARRYING[0] - start[-1][0]):
            aside = start[-1] + np.eye(len(CARRYING))[0] * swing
            path = [*start, aside, np.array([aside[0], *CARRYING[1:-1], 0.0]), CARRYING]
            if self._is_clear(path, holding=holding):
                return path
        return None

    def _is_clear(self, path: ArmPath, *, holding: bool) -> bool:
        model = self._model
        data = self._data
        relative = None
        self._load_pose[:] = self._resting
        for arm in _interpolate(path):
            data.qpos[mjcf.JOINT_QPOS][fetch.ARM] = arm
            mujoco.mj_kinematics(model, data)
            if holding:
                hand = data.xpos[self._hand], data.xquat[self._hand]
                if relative is None:
                    relative = _compose(_invert(hand), (self._resting[:3], self._resting[3:]))
                self._load_pose[:3], self._load_pose[3:] = _compose(hand, relative)
                mujoco.mj_kinematics(model, data)
            mujoco.mj_collision(model, data)
            bodies = model.geom_bodyid[data.contact.geom]
            # With the load in hand, the two may touch each other but nothing else.
            moving = self._moving[bodies] | ((bodies == self._load) & holding)
            if (moving[:, 0] != moving[:, 1]).any():
                return False
        return True


def _raised(point: Array, height: float) -> Array:
    return np.array([point[0], point[1], max(height, point[2] + 0.04)])


def _compose(first: _Transform, second: _Transform) -> _Transform:
    position = np.empty(3)
    orientation = np.empty(4)
    mujoco.mju_mulPose(position, orientation, *first, *second)
    return position, orientation


def _invert(transform: _Transform) -> _Transform:
    position = np.empty(3)
    orientation = np.empty(4)
    mujoco.mju_negPose(position, orientation, *transform)
    return position, orientation
