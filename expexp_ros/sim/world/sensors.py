"""The laser and the head camera. They cast rays into a model that is posed, never stepped.

Everything they return is in the frame of the robot's base.
"""

from dataclasses import dataclass, replace
from math import radians, tan

import mujoco
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.stats import qmc

from expexp_ros.sim import fetch, mjcf
from expexp_ros.sim.kinematics import camera_pose
from expexp_ros.sim.objects import USUAL, Item
from expexp_ros.sim.physics import Snapshot
from expexp_ros.sim.scene import Scene
from expexp_ros.sim.shapes import Array, Pose, Shape, as_vector

RECOGNISABLE = 0.5
"""The share of a thing that must show for the camera to name it."""
NOTICEABLE = 0.04
MIN_DEPTH, MAX_DEPTH, LASER_RANGE = 0.35, 4.5, 25.0
_HALF_VIEW = np.array([tan(radians(60 / 2)), tan(radians(46.8 / 2))])
_ANGLES = np.radians(np.linspace(-110, 110, 56))
_BEAMS = np.column_stack((np.cos(_ANGLES), np.sin(_ANGLES), np.zeros_like(_ANGLES)))
_WORLD_ONLY = np.array([1, 0, 0, 0, 0, 0], np.uint8)
_WITH_ROBOT = np.array([1, 1, 0, 0, 0, 0], np.uint8)
_CUBE = qmc.Halton(3, scramble=False).random(90)[1:] - 0.5
_INSIDE = {"box": _CUBE[:64], "cylinder": _CUBE[np.hypot(*_CUBE.T[:2]) < 0.5][:64]}

# Standard deviations and chances at a noise level of 1.
RANGE_NOISE, DEPTH_NOISE = 0.01, 0.003
POSITION_NOISE, GLIMPSE_NOISE, SIZE_NOISE, YAW_NOISE = 0.004, 0.01, 0.002, 0.04
MISS_CHANCE, GHOST_CHANCE, DEAD_PIXELS = 0.06, 0.06, 0.02


def points_inside(shape: Shape, pose: Pose) -> Array:
    """Points spread evenly through a shape."""
    return np.asarray(0.95 * _INSIDE[shape.kind] * shape.size @ pose.rotation.T + pose.position)


@dataclass(frozen=True)
class Detection:
    """An item as the camera measures it, and the share of it that shows.

    The item has no name if too little shows.
    """

    item: Item
    share: float


class Sensors:
    """`noise` scales every error. `dead_pixels` is the share of the camera that is broken."""

    def __init__(self, scene: Scene, rng: Generator, noise: float, dead_pixels: float) -> None:
        self._model, self._data = mjcf.build_model(scene)
        self._items, self._rng, self._noise = scene.items, rng, noise
        self._working = (1 - dead_pixels) * (1 - DEAD_PIXELS * noise)
        self._first_item = self._model.ngeom - len(scene.items)
        self._posed: Snapshot | None = None
        self.snapshot: Snapshot

    def scan(self) -> Array:
        """The x and y of each point that the laser hits."""
        laser = np.array(fetch.LASER_OFFSET)
        ranges, _ = self._cast(laser, _BEAMS, _WORLD_ONLY)
        ranges += self._rng.normal(0, RANGE_NOISE * self._noise, len(ranges))
        return np.asarray((laser + _BEAMS * ranges[:, None])[ranges < LASER_RANGE, :2])

    def valid_share(self) -> float:
        """The share of pixels that hold a reading in this frame."""
        return self._rng.binomial(300, self._working) / 300

    def depth_beyond(self, points: Array) -> Array:
        """How far past each point the camera sees: negative if hidden, NaN if no pixel tells."""
        lengths, ranges, _, in_view = self._look_towards(points)
        beyond = ranges - lengths + self._rng.normal(0, DEPTH_NOISE * self._noise, len(points))
        return np.where(in_view & (self._rng.random(len(points)) < self._working), beyond, np.nan)

    def detect(self) -> list[Detection]:
        """The things in one camera frame. Some are missed, and a few are not there."""
        rng, base = self._rng, self.snapshot.pose(0)
        poses = [self.snapshot.pose(i + 1) for i in range(len(self._items))]
        inside = [points_inside(item.shape, p) for item, p in zip(self._items, poses, strict=True)]
        points = (np.concatenate(inside) - base.position) @ base.rotation
        _, _, geoms, in_view = self._look_towards(points)
        shape = len(self._items), -1
        hits = geoms.reshape(shape) == self._first_item + np.arange(len(self._items))[:, None]
        working = rng.random(hits.shape) < self._working
        shares = (hits & in_view.reshape(shape) & working).sum(1) / working.sum(1).clip(1)

        detections = []
        for item, pose, share in zip(self._items, poses, shares.tolist(), strict=True):
            if share >= NOTICEABLE and rng.random() >= MISS_CHANCE * self._noise:
                position = np.subtract(pose.position, base.position) @ base.rotation
                detections.append(self._measure(item, position, pose.yaw - base.yaw, share))
        if rng.random() < GHOST_CHANCE * self._noise:
            detections.append(self._imagine())
        return detections

    def _measure(self, item: Item, position: Array, yaw: float, share: float) -> Detection:
        named, errors = share >= RECOGNISABLE, self._rng.normal(0, self._noise, 7)
        position = position + errors[:3] * (POSITION_NOISE if named else GLIMPSE_NOISE)
        size = item.shape.size + errors[[3, 4 if item.shape.kind == "box" else 3, 5]] * SIZE_NOISE
        pose = Pose.upright(*as_vector(position), yaw + errors[6] * YAW_NOISE)
        shape = replace(item.shape, size=as_vector(size))
        return Detection(Item(item.name if named else "", shape, 1.0, pose), share)

    def _imagine(self) -> Detection:
        """A false detection, on whatever lies behind a random pixel."""
        origin, rotation = camera_pose(self.snapshot.positions)
        ray = rotation @ (1.0, *self._rng.uniform(-_HALF_VIEW, _HALF_VIEW))
        ranges, _ = self._cast(origin, ray[None], _WITH_ROBOT)
        item = USUAL.fetchable[self._rng.integers(len(USUAL.fetchable))]
        position = origin + ray * min(ranges[0], MAX_DEPTH) + (0, 0, item.height / 2)
        return self._measure(item, position, 0.0, self._rng.uniform(RECOGNISABLE, 1))

    def _look_towards(
        self, points: Array
    ) -> tuple[Array, Array, NDArray[np.int32], NDArray[np.bool_]]:
        """For each point: its distance, the range and geom seen that way, and if it is in view."""
        origin, rotation = camera_pose(self.snapshot.positions)
        rays = points - origin
        lengths, seen = np.linalg.norm(rays, axis=1), rays @ rotation
        in_view = (np.abs(seen[:, 1:]) < seen[:, :1] * _HALF_VIEW).all(1)
        in_view &= (seen[:, 0] > MIN_DEPTH) & (seen[:, 0] < MAX_DEPTH)
        ranges, geoms = np.full(len(points), np.inf), np.full(len(points), -1, np.int32)
        directions = rays[in_view] / lengths[in_view, None]
        ranges[in_view], geoms[in_view] = self._cast(origin, directions, _WITH_ROBOT)
        return lengths, ranges, geoms, in_view

    def _cast(
        self, origin: Array, directions: Array, groups: NDArray[np.uint8]
    ) -> tuple[Array, NDArray[np.int32]]:
        model, data, snapshot = self._model, self._data, self.snapshot
        if self._posed is not snapshot:
            data.qpos[:7], data.qpos[mjcf.JOINT_QPOS] = snapshot.poses[0], snapshot.positions
            data.qpos[mjcf.ITEM_QPOS] = snapshot.poses[1:].ravel()
            mujoco.mj_kinematics(model, data)
            self._posed = snapshot
        rotation, count = data.xmat[1].reshape(3, 3), len(directions)
        ranges, geoms = np.empty(count), np.empty(count, np.int32)
        start, rays = data.xpos[1] + rotation @ origin, (directions @ rotation.T).ravel()
        mujoco.mj_multiRay(
            model, data, start, rays, groups, True, -1, geoms, ranges, None, count, LASER_RANGE
        )
        ranges[geoms < 0] = np.inf
        return ranges, geoms
