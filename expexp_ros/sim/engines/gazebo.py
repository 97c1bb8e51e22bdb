"""Physics on Gazebo (gz-sim), stepped in lockstep inside this process."""

import os
import signal
import subprocess
import threading
from importlib import import_module
from pathlib import Path
from shutil import which
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from expexp_ros.errors import ExpexpError
from expexp_ros.sim import fetch
from expexp_ros.sim.engines import sdf
from expexp_ros.sim.hardware import TICK
from expexp_ros.sim.physics import Snapshot, find_gazebo
from expexp_ros.sim.scene import Scene
from expexp_ros.sim.shapes import Array

STEPS = round(TICK / sdf.TIMESTEP)


class Engine:
    """`Physics` on a Gazebo server, which it steps through the test fixture's callbacks."""

    def __init__(self, scene: Scene, gui: bool) -> None:
        if gui and not which("gz"):
            raise ExpexpError("Gazebo's window needs the command gz, which is not on the PATH.")
        # Unless the user says otherwise, this world stays on this host and apart from others.
        os.environ.setdefault("GZ_IP", "127.0.0.1")
        os.environ.setdefault("GZ_PARTITION", f"expexp_ros_{os.getpid()}")
        sim_name, math_name = find_gazebo() or ("gz.sim", "gz.math")
        import_module(math_name)  # Without it, poses do not convert.
        self._gz = import_module(sim_name)
        self._scene = scene
        self._joints: list[Any] = []
        self._bodies: list[Any] = []
        self._command: list[list[float]] = []
        self._steps_left = 0
        self._snapshot: Snapshot | None = None

        with TemporaryDirectory() as folder:
            path = Path(folder, "house.sdf")
            path.write_text(sdf.write_world(scene, gui=gui))
            self._fixture = self._gz.TestFixture(str(path))
        self._fixture.on_pre_update(self._before_step)
        self._fixture.on_post_update(self._after_step)
        self._fixture.finalize()
        _take_back_signals()
        self._window = subprocess.Popen(["gz", "sim", "-g"]) if gui else None

    def step(self, velocities: Array) -> Snapshot:
        self._command = [[velocity] for velocity in velocities.tolist()]
        self._steps_left = STEPS
        self._snapshot = None
        self._fixture.server().run(True, STEPS, False)
        if self._snapshot is None:
            raise ExpexpError("Gazebo has stopped.")
        return self._snapshot

    def close(self) -> None:
        if self._window:
            self._window.kill()
            self._window.wait()
        self._fixture = None
        _take_back_signals()

    def _before_step(self, _info: Any, ecm: Any) -> None:
        if not self._joints:
            self._find_parts(ecm)
        for joint, velocity in zip(self._joints, self._command, strict=True):
            joint.set_velocity(ecm, velocity)

    def _after_step(self, _info: Any, ecm: Any) -> None:
        self._steps_left -= 1
        if self._steps_left == 0:
            poses = [body.world_pose(ecm) for body in self._bodies]
            self._snapshot = Snapshot(
                np.array([joint.position(ecm)[0] for joint in self._joints]),
                np.array([joint.velocity(ecm)[0] for joint in self._joints]),
                np.array([(p.x(), p.y(), p.z(), *_quaternion(p.rot())) for p in poses]),
            )

    def _find_parts(self, ecm: Any) -> None:
        gz = self._gz
        world = gz.World(gz.world_entity(ecm))
        names = [sdf.ROBOT, *(sdf.model_name(item.name) for item in self._scene.items)]
        models = [gz.Model(world.model_by_name(ecm, name)) for name in names]
        self._bodies = [gz.Link(model.canonical_link(ecm)) for model in models]
        self._joints = [gz.Joint(models[0].joint_by_name(ecm, name)) for name in fetch.JOINT_NAMES]
        for joint, position in zip(self._joints, self._scene.joints, strict=True):
            joint.enable_position_check(ecm, True)
            joint.enable_velocity_check(ecm, True)
            joint.reset_position(ecm, [position])


def _quaternion(rotation: Any) -> tuple[float, float, float, float]:
    return rotation.w(), rotation.x(), rotation.y(), rotation.z()


def _take_back_signals() -> None:
    """Gazebo's server replaces the handlers of SIGINT and SIGTERM behind Python's back."""
    if threading.current_thread() is threading.main_thread():
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.getsignal(number) or signal.SIG_DFL)
