"""Figures as `visualization_msgs` markers, and back."""

from collections.abc import Callable, Sequence
from typing import Any

from geometry_msgs.msg import Pose as PoseMessage
from geometry_msgs.msg import Quaternion, Vector3
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from expexp_ros.nodes.support import qos
from expexp_ros.nodes.support.base import BaseNode
from expexp_ros.nodes.support.conversions import point_to_ros
from expexp_ros.sim.shapes import Pose
from expexp_ros.sources.messages import point_from_ros
from expexp_ros.viewer.figures import Colour, Figure, Kind

TYPES: dict[Kind, int] = {
    "box": Marker.CUBE,
    "cylinder": Marker.CYLINDER,
    "sphere": Marker.SPHERE,
    "text": Marker.TEXT_VIEW_FACING,
    "line": Marker.LINE_STRIP,
    "tiles": Marker.CUBE_LIST,
}
KINDS = {number: kind for kind, number in TYPES.items()}


class MarkerTopic:
    """Publishes a subject as markers, while someone listens and when it has changed."""

    def __init__(self, node: BaseNode, topic: str, draw: Callable[[Any], Sequence[Figure]]) -> None:
        self._publisher = node.create_publisher(MarkerArray, topic, qos.LATEST)
        self._draw = draw
        self._drawn: object = None

    def show(self, subject: object, frame: str = "map") -> None:
        if self._publisher.get_subscription_count() and subject != self._drawn:
            self._drawn = subject
            self._publisher.publish(figures_to_ros(self._draw(subject) if subject else (), frame))


def figures_to_ros(figures: Sequence[Figure], frame: str = "map") -> MarkerArray:
    """Markers that replace all earlier ones of their topic."""
    header = Header(frame_id=frame)
    markers = [
        Marker(
            header=header,
            ns=figure.group,
            id=number,
            type=TYPES[figure.kind],
            pose=spatial_pose_to_ros(figure.pose),
            scale=_size_to_ros(figure.size),
            color=_colour_to_ros(figure.colour),
            text=figure.text,
            points=[point_to_ros(point) for point in figure.points],
            colors=[_colour_to_ros(colour) for colour in figure.colours],
        )
        for number, figure in enumerate(figures)
    ]
    return MarkerArray(markers=[Marker(header=header, action=Marker.DELETEALL), *markers])


def figures_from_ros(message: MarkerArray) -> list[Figure]:
    return [
        Figure(
            marker.ns,
            KINDS[marker.type],
            point_from_ros(marker.scale),
            _pose_from_ros(marker.pose),
            _colour_from_ros(marker.color),
            marker.text,
            tuple(map(point_from_ros, marker.points)),
            tuple(map(_colour_from_ros, marker.colors)),
        )
        for marker in message.markers
        if marker.action == Marker.ADD and marker.type in KINDS
    ]


def spatial_pose_to_ros(pose: Pose) -> PoseMessage:
    w, x, y, z = map(float, pose.orientation)
    orientation = Quaternion(w=w, x=x, y=y, z=z)
    return PoseMessage(position=point_to_ros(pose.position), orientation=orientation)


def _pose_from_ros(pose: PoseMessage) -> Pose:
    q = pose.orientation
    return Pose(point_from_ros(pose.position), (q.w, q.x, q.y, q.z))


def _colour_to_ros(colour: Colour) -> ColorRGBA:
    r, g, b, a = map(float, colour)
    return ColorRGBA(r=r, g=g, b=b, a=a)


def _colour_from_ros(colour: ColorRGBA) -> Colour:
    return colour.r, colour.g, colour.b, colour.a


def _size_to_ros(size: Sequence[float]) -> Vector3:
    x, y, z = map(float, size)
    return Vector3(x=x, y=y, z=z)
