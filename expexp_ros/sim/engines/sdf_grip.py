"""Collision shapes with which a friction grip holds in Gazebo.

Its engine has no torsional friction, and its contacts on a cylinder or under a flat pad flicker,
so that a load swings until it falls. Those of a ball on a box are exact. Fingers therefore touch
with four studs each, and a cylinder that fits the gripper is a prism made of boxes.
"""

from dataclasses import replace
from math import copysign, pi, sqrt, tan

from expexp_ros.sim import fetch
from expexp_ros.sim.shapes import Pose, Shape


def link_solids(link: fetch.Link) -> list[Shape]:
    """The shapes with which a link of the robot collides."""
    if "finger" not in link.name:
        return [shape for shape in link.shapes if shape.solid]
    (pad,) = link.shapes
    length, thickness, width = pad.size
    x, y, z = pad.pose.position
    recess = copysign(thickness / 6, link.origin[1])
    back = replace(pad, size=(length, thickness * 2 / 3, width), pose=Pose((x, y + recess, z)))
    stud = replace(pad, kind="sphere", size=(thickness, thickness, thickness))
    spots = [(along, y, across) for along in (-0.01, 0.018) for across in (-0.009, 0.009)]
    return [back, *(replace(stud, pose=Pose(spot)) for spot in spots)]


def item_solids(shape: Shape) -> list[Shape]:
    """The shapes with which a loose item collides."""
    width, _, height = shape.size
    if shape.kind == "box" or width > 2 * fetch.FINGER_TRAVEL:
        return [shape]
    foot = replace(shape, kind="box", size=(width * sqrt(0.5), width * sqrt(0.5), height))
    slat = replace(shape, kind="box", size=(width, width * tan(pi / 12), height - 0.004))
    return [foot, *(replace(slat, pose=Pose.upright(0, 0, 0, i * pi / 6)) for i in range(6))]
