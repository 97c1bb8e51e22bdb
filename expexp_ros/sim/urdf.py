"""The Fetch as URDF, for `robot_description`."""

from math import isfinite
from xml.etree.ElementTree import Element, SubElement, tostring

from transforms3d.euler import quat2euler

from expexp_ros.sim import fetch
from expexp_ros.sim.shapes import Shape, as_text


def write_urdf() -> str:
    """Links with their looks, and joints with their limits."""
    robot = Element("robot", name="fetch")
    for link in fetch.LINKS:
        element = SubElement(robot, "link", name=f"{link.name}_link")
        for number, shape in enumerate(link.shapes):
            _add_visual(element, shape, f"{link.name}_{number}")
        if link.joint:
            _add_joint(robot, link, link.joint)
    return tostring(robot, encoding="unicode")


def _add_joint(robot: Element, link: fetch.Link, joint: fetch.Joint) -> None:
    bounded = isfinite(joint.upper)
    hinge = "revolute" if bounded else "continuous"
    kind = "prismatic" if joint.slides else hinge
    element = SubElement(robot, "joint", name=f"{link.name}_joint", type=kind)
    SubElement(element, "parent", link=f"{link.parent}_link")
    SubElement(element, "child", link=f"{link.name}_link")
    SubElement(element, "origin", xyz=as_text(link.origin))
    SubElement(element, "axis", xyz=as_text(joint.axis))
    ends = {"lower": str(joint.lower), "upper": str(joint.upper)} if bounded else {}
    SubElement(element, "limit", ends, effort=str(joint.effort), velocity=str(joint.speed))


def _add_visual(link: Element, shape: Shape, name: str) -> None:
    visual = SubElement(link, "visual")
    angles = quat2euler(shape.pose.orientation)
    SubElement(visual, "origin", xyz=as_text(shape.pose.position), rpy=as_text(angles))
    width, _, length = shape.size
    size = {
        "box": {"size": as_text(shape.size)},
        "cylinder": {"radius": str(width / 2), "length": str(length)},
        "sphere": {"radius": str(width / 2)},
    }
    SubElement(SubElement(visual, "geometry"), shape.kind, size[shape.kind])
    material = SubElement(visual, "material", name=name)
    SubElement(material, "color", rgba=as_text((*shape.colour, 1)))
