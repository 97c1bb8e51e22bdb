"""Physics on MuJoCo."""

from importlib import import_module

import mujoco
import numpy as np

from expexp_ros.sim import mjcf
from expexp_ros.sim.hardware import TICK
from expexp_ros.sim.physics import Snapshot
from expexp_ros.sim.scene import Scene
from expexp_ros.sim.shapes import Array


class Engine:
    """`Physics` on a MuJoCo model with a velocity actuator for each joint."""

    def __init__(self, scene: Scene, gui: bool) -> None:
        self._model, self._data = mjcf.build_model(scene)
        self._window = None
        if gui:
            self._window = import_module("mujoco.viewer").launch_passive(self._model, self._data)

    def step(self, velocities: Array) -> Snapshot:
        data = self._data
        data.ctrl[:] = velocities
        mujoco.mj_step(self._model, data, round(TICK / mjcf.TIMESTEP))
        if self._window:
            self._window.sync()
        qpos = data.qpos.copy()
        poses = np.concatenate((qpos[:7], qpos[mjcf.ITEM_QPOS])).reshape(-1, 7)
        return Snapshot(qpos[mjcf.JOINT_QPOS], data.qvel[mjcf.JOINT_DOFS].copy(), poses)

    def close(self) -> None:
        if self._window:
            self._window.close()
