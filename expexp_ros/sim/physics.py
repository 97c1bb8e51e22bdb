"""What the simulation asks of a physics engine, and the choice between engines."""

from dataclasses import dataclass, replace
from importlib import import_module
from importlib.util import find_spec
from shutil import which
from typing import Protocol

from expexp_ros.errors import ExpexpError, require_known
from expexp_ros.sim import fetch
from expexp_ros.sim.scene import Scene
from expexp_ros.sim.shapes import Array, Pose

SIMULATORS = ("auto", "gazebo", "mujoco")
GAZEBO_RELEASES = (("gz.sim8", "gz.math7"), ("gz.sim9", "gz.math8"), ("gz.sim", "gz.math"))
"""The Python modules of Harmonic, Ionic and Jetty."""


@dataclass(frozen=True)
class Snapshot:
    """The true state of a running world at one moment.

    Joint values are in the order of `fetch.JOINT_NAMES`. Poses are rows of x y z qw qx qy qz:
    first the robot's base, then the scene's items.
    """

    positions: Array
    velocities: Array
    poses: Array

    def pose(self, row: int) -> Pose:
        return Pose.from_values(self.poses[row].tolist())

    def applied_to(self, scene: Scene) -> Scene:
        """The scene from which the world was started, with everything where it now is."""
        items = (replace(item, pose=self.pose(i + 1)) for i, item in enumerate(scene.items))
        joints = tuple(self.positions.clip(fetch.LOWER, fetch.UPPER).tolist())
        return Scene(scene.house, tuple(items), self.pose(0), joints)


class Physics(Protocol):
    """A running world. Objects are held by friction alone, so there is no call to attach one."""

    def step(self, velocities: Array) -> Snapshot:
        """Drive each joint at a velocity, within its effort limit, for one `hardware.TICK`."""

    def close(self) -> None:
        """Free the world, and close its window."""


def find_gazebo() -> tuple[str, str] | None:
    """The names of the installed Gazebo's sim and math modules."""
    if find_spec("gz") is None:
        return None
    return next((names for names in GAZEBO_RELEASES if all(map(find_spec, names))), None)


def choose_simulator(name: str) -> str:
    """Settle `auto`, and check that an engine which was asked for is there."""
    require_known("simulator", name, SIMULATORS)
    if name == "auto":
        return "gazebo" if find_gazebo() else "mujoco"
    if name == "mujoco" or find_gazebo():
        return name
    if which("gz"):
        raise ExpexpError(
            "Gazebo is installed, but this Python has no bindings for it. Install python3-gz-sim8 "
            "(Harmonic) from Gazebo's apt repository, or gz-sim-python (Jetty) from conda-forge."
        )
    raise ExpexpError(
        "Gazebo is not installed. Get it from conda-forge with scripts/setup --gazebo "
        "(see docs/install.md), or use the simulator 'mujoco'."
    )


def start_physics(simulator: str, scene: Scene, *, gui: bool = False) -> Physics:
    """Start an engine from a scene."""
    engine = import_module(f"expexp_ros.sim.engines.{choose_simulator(simulator)}")
    physics: Physics = engine.Engine(scene, gui)
    return physics
