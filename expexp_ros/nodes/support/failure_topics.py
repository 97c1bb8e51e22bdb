"""The `failure_explanation` and `active_failures` topics."""

from collections.abc import Callable, Collection

from rclpy.duration import Duration

import expexp_ros.msg as msg
from expexp_ros.nodes.support import qos
from expexp_ros.nodes.support.base import BaseNode
from expexp_ros.nodes.support.conversions import explanation_to_ros
from expexp_ros.task.explanation import Explanation

ACKNOWLEDGE_SECONDS = 4
"""`ros2 launch` allows a node 5 s to stop."""


class FailureBoard:
    """Publishes each explanation once, and lists it for as long as its id is in `standing()`."""

    def __init__(self, node: BaseNode, standing: Callable[[], Collection[str]]) -> None:
        self._node, self._standing = node, standing
        self._each = node.create_publisher(
            msg.FailureExplanation, "failure_explanation", qos.HISTORY
        )
        self._active = node.create_publisher(msg.ActiveFailures, "active_failures", qos.LATEST)
        self._posted: dict[str, msg.FailureExplanation] = {}
        self._changed = True
        self._timer = node.every(0.2, self._list_active)

    def post(self, explanation: Explanation, source: str) -> None:
        message = explanation_to_ros(explanation, source)
        self._each.publish(message)
        self._posted[message.failure_id] = message
        self._changed = True
        if self._timer.is_canceled():
            self._timer.reset()
        self._node.get_logger().info(
            f"{message.robot_id}: {message.text} {message.recovery}".strip()
        )

    def _list_active(self) -> None:
        for key in self._posted.keys() - (self._standing() if self._posted else ()):
            del self._posted[key]
            self._changed = True
        if self._changed:
            self._changed = False
            message = msg.ActiveFailures(failures=list(self._posted.values()))
            message.header.stamp = self._node.get_clock().now().to_msg()
            self._active.publish(message)
        if not self._posted:
            self._timer.cancel()

    def close(self) -> None:
        """Wait until the subscribers have what was published."""
        if not self._each.wait_for_all_acked(Duration(seconds=ACKNOWLEDGE_SECONDS)):
            self._node.get_logger().warning("A subscriber did not acknowledge an explanation.")
