"""The simulated house and robot, for the page, RViz and Foxglove."""

from collections.abc import Callable
from typing import Any

from geometry_msgs.msg import Transform, TransformStamped, Vector3
from std_msgs.msg import String

from expexp_ros.nodes.support import qos
from expexp_ros.nodes.support.base import BaseNode
from expexp_ros.nodes.support.conversions import header_to_ros
from expexp_ros.nodes.support.interfaces import import_interface
from expexp_ros.nodes.support.markers import MarkerTopic, spatial_pose_to_ros
from expexp_ros.sim import fetch
from expexp_ros.sim.scene import Scene
from expexp_ros.sim.urdf import write_urdf
from expexp_ros.viewer.scenery import draw_house, draw_scene

FRAMES_A_SECOND = 15


class SceneTopics:
    """Publishes the markers, the transforms and the URDF, paced by real time."""

    def __init__(self, node: BaseNode, scene: Callable[[], Scene | None]) -> None:
        self._node = node
        self._scene = scene
        self._house = MarkerTopic(node, "house_markers", draw_house)
        self._moving = MarkerTopic(node, "scene_markers", draw_scene)
        description = node.create_publisher(String, "robot_description", qos.LATEST)
        description.publish(String(data=write_urdf()))
        # The ROS wheels have no tf2_msgs.
        self._tf_message: Any = import_interface("tf2_msgs/msg/TFMessage")
        self._tf = self._tf_message and node.create_publisher(self._tf_message, "tf", 100)
        self._stamp = -1.0
        node.every(1 / FRAMES_A_SECOND, self._publish)

    def _publish(self) -> None:
        scene = self._scene()
        if not scene:
            return
        now = self._node.now()
        self._house.show(scene.house)
        self._moving.show(scene)
        if self._tf and self._tf.get_subscription_count() and now != self._stamp:
            self._stamp = now
            self._tf.publish(self._tf_message(transforms=transforms_to_ros(scene, now)))


def transforms_to_ros(scene: Scene, stamp: float) -> list[TransformStamped]:
    """The true pose of each link in its parent, and of the base in the map."""
    poses = fetch.link_poses(scene.robot, scene.joints)
    transforms = []
    for link in fetch.LINKS:
        pose = spatial_pose_to_ros(poses[link.name])
        shift = Vector3(x=pose.position.x, y=pose.position.y, z=pose.position.z)
        transforms.append(
            TransformStamped(
                header=header_to_ros(stamp, f"{link.parent}_link" if link.parent else "map"),
                child_frame_id=f"{link.name}_link",
                transform=Transform(translation=shift, rotation=pose.orientation),
            )
        )
    return transforms
