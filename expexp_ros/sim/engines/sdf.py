"""A scene as an SDF world for Gazebo."""

from collections.abc import Sequence
from math import isfinite
from xml.etree import ElementTree

import numpy as np

from expexp_ros.sim import fetch
from expexp_ros.sim.engines.sdf_grip import item_solids, link_solids
from expexp_ros.sim.furniture import FLOOR_COLOUR, house_shapes
from expexp_ros.sim.scene import Scene
from expexp_ros.sim.shapes import Pose, Shape, as_text, as_vector, box_inertia
from expexp_ros.task.state import Vector

TIMESTEP = 0.004
"""A carried load slips a little in each turn, by an amount that grows with the square of this."""
ROBOT = "fetch"
_PLUGIN = '<plugin filename="gz-sim-{}-system" name="gz::sim::systems::{}"/>'
_PHYSICS = _PLUGIN.format("physics", "Physics")
_WINDOW = _PLUGIN.format("scene-broadcaster", "SceneBroadcaster")


def model_name(item: str) -> str:
    """What Gazebo calls the item of this name."""
    return item.replace(" ", "_")


def _pose(pose: Pose) -> str:
    w, *xyz = pose.orientation
    return f'<pose rotation_format="quat_xyzw">{as_text((*pose.position, *xyz, w))}</pose>'


def _geometry(shape: Shape) -> str:
    radius = f"<radius>{shape.size[0] / 2:g}</radius>"
    size = {
        "box": f"<size>{as_text(shape.size)}</size>",
        "cylinder": f"{radius}<length>{shape.size[2]:g}</length>",
        "sphere": radius,
    }[shape.kind]
    return f"{_pose(shape.pose)}<geometry><{shape.kind}>{size}</{shape.kind}></geometry>"


def _shapes(shapes: Sequence[Shape], solids: Sequence[Shape] | None = None) -> str:
    """Visuals for `shapes`, and collisions for `solids`, which by default are the solid shapes."""
    parts = []
    for i, shape in enumerate(shapes):
        colour = f"{as_text(shape.colour)} 1"
        parts.append(
            f'<visual name="visual_{i}">{_geometry(shape)}<material><ambient>{colour}</ambient>'
            f"<diffuse>{colour}</diffuse></material></visual>"
        )
    for i, shape in enumerate(solids or (shape for shape in shapes if shape.solid)):
        parts.append(
            f'<collision name="collision_{i}">{_geometry(shape)}<surface><friction><ode>'
            f"<mu>{shape.friction}</mu><mu2>{shape.friction}</mu2></ode></friction></surface>"
            "</collision>"
        )
    return "".join(parts)


def _inertial(mass: float, size: Vector, centre: Vector = (0.0, 0.0, 0.0)) -> str:
    moments = zip(("ixx", "iyy", "izz"), box_inertia(mass, size), strict=True)
    inertia = "".join(f"<{axis}>{value:g}</{axis}>" for axis, value in moments)
    return (
        f"<inertial>{_pose(Pose(centre))}<mass>{mass}</mass><inertia>{inertia}</inertia></inertial>"
    )


def _robot() -> str:
    parts = []
    origins = {"": np.zeros(3)}
    for link in fetch.LINKS:
        origins[link.name] = origins[link.parent] + link.origin
        parts.append(
            f'<link name="{link.name}_link">{_pose(Pose(as_vector(origins[link.name])))}'
            f"{_inertial(link.mass, link.shapes[0].size, link.centre)}"
            f"{_shapes(link.shapes, link_solids(link))}</link>"
        )
        joint = link.joint
        if joint:
            limited = isfinite(joint.upper)
            kind = "prismatic" if joint.slides else "revolute"
            limits = f"<lower>{joint.lower}</lower><upper>{joint.upper}</upper>" if limited else ""
            parts.append(
                f'<joint name="{link.name}_joint" type="{kind}"><parent>{link.parent}_link</parent>'
                f"<child>{link.name}_link</child><axis><xyz>{as_text(joint.axis)}</xyz>"
                f"<limit>{limits}<effort>{joint.effort}</effort></limit></axis></joint>"
            )
    return "".join(parts)


def _position_controllers(scene: Scene) -> str:
    """Controllers that keep the robot in shape while nothing else commands it."""
    return "".join(
        '<plugin filename="gz-sim-joint-position-controller-system" '
        f'name="gz::sim::systems::JointPositionController"><joint_name>{name}</joint_name>'
        f"<use_velocity_commands>true</use_velocity_commands><cmd_max>{speed}</cmd_max>"
        f"<initial_position>{position}</initial_position></plugin>"
        for name, position, speed in zip(
            fetch.JOINT_NAMES, scene.joints, fetch.MAX_SPEED, strict=True
        )
    )


def write_world(scene: Scene, *, gui: bool = False, standalone: bool = False) -> str:
    """The SDF text. A `standalone` world runs in real time under `gz sim`, with no commands."""
    floor = Shape("box", (30.0, 30.0, 1.0), Pose((4.5, 3.75, -0.5)), FLOOR_COLOUR, friction=1.5)
    items = "".join(
        f'<model name="{model_name(item.name)}">{_pose(item.pose)}<link name="body">'
        f"{_inertial(item.mass, item.shape.size)}"
        f"{_shapes([item.shape], item_solids(item.shape))}</link></model>"
        for item in scene.items
    )
    world = ElementTree.fromstring(
        f'<sdf version="1.9"><world name="house"><physics name="steps" type="ignored">'
        f"<max_step_size>{TIMESTEP}</max_step_size>"
        f"<real_time_factor>{1 if standalone else 0}</real_time_factor></physics>"
        f"{_PHYSICS}{_WINDOW if gui or standalone else ''}"
        '<light name="sun" type="directional"><direction>0.3 0.2 -1</direction>'
        "<diffuse>0.8 0.8 0.8 1</diffuse></light>"
        '<model name="house"><static>true</static><link name="body">'
        f"{_shapes((floor, *house_shapes(scene.house)))}</link></model>"
        f'<model name="{ROBOT}">{_pose(scene.robot)}{_robot()}'
        f"{_position_controllers(scene) if standalone else ''}</model>{items}</world></sdf>"
    )
    ElementTree.indent(world, " ")
    return ElementTree.tostring(world, encoding="unicode") + "\n"
