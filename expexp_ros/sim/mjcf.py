"""A scene as a MuJoCo model. Bodies come in the order of a `Snapshot`'s poses."""

from collections.abc import Iterable
from functools import cache, lru_cache
from math import isfinite

import mujoco

from expexp_ros.house.plan import House
from expexp_ros.sim import fetch
from expexp_ros.sim.furniture import FLOOR_COLOUR, house_shapes
from expexp_ros.sim.scene import Scene
from expexp_ros.sim.shapes import Shape, box_inertia

TIMESTEP = 0.01
ROBOT_GROUP = 1
"""The geom group of the robot's own solids. Other solids are in group 0."""
DRAWN_GROUP = 2
"""The geom group of what is only drawn."""
JOINT_QPOS = slice(7, 7 + len(fetch.JOINTS))
JOINT_DOFS = slice(6, 6 + len(fetch.JOINTS))
ITEM_QPOS = slice(JOINT_QPOS.stop, None)

_WORLD = 'contype="1" conaffinity="3"'
_ROBOT = f'contype="2" conaffinity="0" group="{ROBOT_GROUP}" priority="1"'
_TWIST = 0.01
"""Torsional friction, in metres. With it, a load does not swing between the rubber finger pads."""


def _numbers(values: Iterable[float]) -> str:
    return " ".join(f"{value:.7g}" for value in values)


def _geom(shape: Shape, contact: str = _WORLD, dimensions: int = 3) -> str:
    x, y, z = (side / 2 for side in shape.size)
    size = {"box": (x, y, z), "cylinder": (x, z), "sphere": (x,)}[shape.kind]
    if not shape.solid:
        contact = f'contype="0" conaffinity="0" group="{DRAWN_GROUP}"'
    return (
        f'<geom type="{shape.kind}" size="{_numbers(size)}" pos="{_numbers(shape.pose.position)}" '
        f'quat="{_numbers(shape.pose.orientation)}" rgba="{_numbers(shape.colour)} 1" '
        f'friction="{shape.friction} {_TWIST}" condim="{dimensions if shape.friction else 1}" '
        f"{contact}/>"
    )


def _link(link: fetch.Link) -> str:
    """The inside of a link's body."""
    inertia = _numbers(box_inertia(link.mass, link.shapes[0].size))
    dimensions = 4 if "finger" in link.name else 3
    parts = [
        f'<inertial pos="{_numbers(link.centre)}" mass="{link.mass}" diaginertia="{inertia}"/>',
        *(_geom(shape, _ROBOT, dimensions) for shape in link.shapes),
    ]
    joint = link.joint
    if joint:
        limits = f'range="{joint.lower} {joint.upper}"' if isfinite(joint.upper) else ""
        parts.append(
            f'<joint name="{link.name}" type="{"slide" if joint.slides else "hinge"}" '
            f'axis="{_numbers(joint.axis)}" armature="{_armature(joint)}" {limits} '
            f'actuatorgravcomp="true" actuatorfrcrange="{-joint.effort} {joint.effort}"/>'
        )
    for child in (child for child in fetch.LINKS if child.parent == link.name):
        # The motors' controllers carry the upper body's weight.
        gravcomp = 0 if "wheel" in child.name else 1
        parts.append(
            f'<body name="{child.name}" pos="{_numbers(child.origin)}" gravcomp="{gravcomp}">'
            f"{_link(child)}</body>"
        )
    return "".join(parts)


def _armature(joint: fetch.Joint) -> float:
    """The inertia of a geared motor, which at full effort takes 50 ms to reach full speed."""
    return 0.05 * joint.effort / joint.speed


@cache
def _robot() -> tuple[str, str]:
    """The inside of the robot's body, and its actuators."""
    motors = (
        f'<velocity joint="{name}" kv="{4 * _armature(joint) / TIMESTEP}"/>'
        for name, joint in fetch.JOINTS.items()
    )
    return _link(fetch.LINKS[0]), "".join(motors)


@lru_cache(maxsize=16)
def _house(house: House) -> str:
    return "".join(map(_geom, house_shapes(house)))


def build_model(scene: Scene) -> tuple[mujoco.MjModel, mujoco.MjData]:
    """Compile a scene, and pose it."""

    def body(values: tuple[float, ...], sleep: str, inside: str) -> str:
        pose = f'pos="{_numbers(values[:3])}" quat="{_numbers(values[3:])}"'
        return f'<body {pose} sleep="{sleep}"><freejoint/>{inside}</body>'

    robot, motors = _robot()
    items = (
        body(item.pose.values, "allowed", _geom(item.shape, f'{_WORLD} mass="{item.mass}"'))
        for item in scene.items
    )
    model = mujoco.MjModel.from_xml_string(
        f"""<mujoco><compiler angle="radian"/><size memory="2M"/>
        <option timestep="{TIMESTEP}" integrator="implicitfast" cone="elliptic" impratio="100"
                tolerance="1e-6" sleep_tolerance="0.002"><flag sleep="enable"/></option>
        <visual><headlight ambient="0.45 0.45 0.45" diffuse="0.4 0.4 0.4"/></visual>
        <worldbody><light directional="true" dir="0.3 0.2 -1" diffuse="0.3 0.3 0.3"/>
        <geom type="plane" size="0 0 1" rgba="{_numbers(FLOOR_COLOUR)} 1" {_WORLD}/>
        {_house(scene.house)}{body(scene.robot.values, "never", robot)}{"".join(items)}
        </worldbody><actuator>{motors}</actuator></mujoco>"""
    )
    data = mujoco.MjData(model)
    data.qpos[JOINT_QPOS] = scene.joints
    return model, data
