"""Which topics matter, and the events in their messages. One code for live topics and bags."""

from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from math import hypot
from typing import Any

from expexp_ros.sources.messages import byte_value, flatten, stamp_from_ros, task_state_from_ros
from expexp_ros.task import events
from expexp_ros.task.events import Event, Goal, GoalStatus, Settings
from expexp_ros.task.sampler import all_sources
from expexp_ros.task.spec import Task

STATUS_SUFFIX = "/_action/status"
TASK_STATE = "expexp_ros/msg/TaskState"
TWISTS = ("geometry_msgs/msg/Twist", "geometry_msgs/msg/TwistStamped")
ODOMETRY, SCAN = "nav_msgs/msg/Odometry", "sensor_msgs/msg/LaserScan"
DIAGNOSTICS = "diagnostic_msgs/msg/DiagnosticArray"
DIAGNOSTIC_ERROR = 2
NOT_SIGNALS = (
    "diagnostic_msgs/",
    "expexp_ros/",
    "map_msgs/",
    "nav_msgs/msg/OccupancyGrid",
    "nav_msgs/msg/Path",
    "rcl_interfaces/",
    "rosbag2_interfaces/",
    "rosgraph_msgs/",
    "sensor_msgs/msg/CameraInfo",
    "sensor_msgs/msg/CompressedImage",
    "sensor_msgs/msg/Image",
    "sensor_msgs/msg/LaserScan",
    "sensor_msgs/msg/PointCloud",
    "tf2_msgs/",
    "visualization_msgs/",
)
"""Types that are left out when every topic is asked for."""
GOAL_STATUSES: dict[int, GoalStatus] = {4: "succeeded", 5: "canceled", 6: "aborted"}
MATCHING_SECONDS = 2.0
"""A first status message that comes later than this after subscribing is a new one."""

type Reader = Callable[[float, Any], Event]


class Translator:
    """Reads what the checks need, the task's sources, all of `topics`, or `everything`.

    With `states`, it reads `task_state` too.
    """

    def __init__(
        self,
        settings: Settings,
        task: Task | None = None,
        topics: Collection[str] = (),
        everything: bool = False,
        states: bool = True,
    ) -> None:
        self._settings, self._everything, self._states = settings, everything, states
        self._whole = set(map(settings.resolve, topics))
        self._sensors = set(map(settings.resolve, (settings.odom_topic, *settings.sensor_topics)))
        mapped = [action.server for action in task.mapping.actions.values()] if task else []
        self._servers = {settings.resolve(name) for name in (*settings.actions, *mapped) if name}
        self._fields: dict[str, set[str]] = defaultdict(set)
        for source in all_sources(task) if task else ():
            self._fields[settings.resolve(source.topic)].add(source.field.partition(".")[0])

    def covers(self, name: str) -> bool:
        """Whether a topic or an action lies in the robot's namespace, or is asked for by name."""
        return name in self._servers or name.startswith(self._settings.namespace.rstrip("/") + "/")

    def readers(self, topic: str, kind: str) -> list[Reader]:
        """The functions from a receive time and a message of type `kind` to an event."""
        resolve, ours = self._settings.resolve, self.covers(topic)
        readers: list[Reader] = []
        if topic == resolve(self._settings.cmd_vel_topic) and kind in TWISTS:
            readers.append(partial(_read_velocity, True))
        if topic == resolve(self._settings.odom_topic) and kind == ODOMETRY:
            readers.append(partial(_read_velocity, False))
        if topic in self._sensors or (ours and kind == SCAN):
            readers.append(partial(_read_stamp, topic))
        if topic in ("/diagnostics", resolve("diagnostics")) and kind == DIAGNOSTICS:
            readers.append(_read_diagnostics)
        if self._states and topic == resolve("task_state") and kind == TASK_STATE:
            readers.append(lambda time, message: events.State(time, task_state_from_ros(message)))
        plain = ours and "/_" not in topic and not kind.startswith(NOT_SIGNALS)
        if topic in self._whole or (self._everything and plain):
            readers.append(partial(_read_fields, topic, None))
        elif topic in self._fields:
            readers.append(partial(_read_fields, topic, self._fields[topic]))
        return readers


def _read_fields(topic: str, only: set[str] | None, time: float, message: Any) -> Event:
    return events.Reading(time, topic, flatten(message, only))


def _read_velocity(commanded: bool, time: float, message: Any) -> Event:
    while hasattr(message, "twist"):
        message = message.twist
    linear = hypot(message.linear.x, message.linear.y)
    return events.Velocity(time, commanded, linear, abs(message.angular.z))


def _read_stamp(topic: str, time: float, message: Any) -> Event:
    stamp = stamp_from_ros(message.header.stamp) if hasattr(message, "header") else 0.0
    return events.Heard(time, topic, stamp)


def _read_diagnostics(time: float, message: Any) -> Event:
    errors = {s.name: s.message for s in message.status if byte_value(s.level) == DIAGNOSTIC_ERROR}
    return events.Diagnosed(time, errors, tuple({s.name for s in message.status} - errors.keys()))


class GoalWatch:
    """Turns one action's status messages, which repeat finished goals, into changes.

    A goal that is over in the first message counts only if it was sent after `started`.
    """

    def __init__(self, action: str, action_type: str, started: float, subscribed: float) -> None:
        self._action, self._type = action, action_type
        self._started, self._subscribed = started, subscribed
        self._goals: dict[str, Goal] | None = None

    def read(self, time: float, message: Any) -> list[Goal]:
        first, before = self._goals is None, self._goals or {}
        fresh = not first or time - self._subscribed > MATCHING_SECONDS
        self._goals, changes = {}, []
        for entry in message.status_list:
            goal_id = bytes(entry.goal_info.goal_id.uuid).hex()
            status, sent = GOAL_STATUSES.get(entry.status, "active"), entry.goal_info.stamp
            if (goal := before.pop(goal_id, None)) is None or goal.status != status:
                offset = stamp_from_ros(sent) - time if fresh and status == "active" else None
                goal = Goal(time, self._action, self._type, goal_id, status, offset)
                if (
                    not first
                    or status == "active"
                    or self._started <= stamp_from_ros(sent) < time + 60
                ):
                    changes.append(goal)
            self._goals[goal_id] = goal
        # Starts come first: a goal that replaces another may share a message with its abort.
        return _dropped(before, time) + sorted(changes, key=lambda goal: goal.status != "active")

    def lose_server(self, time: float) -> list[Goal]:
        """End the goals of a server that has gone."""
        goals = self._goals or {}
        lost = _dropped(goals, time)
        goals.update((goal.goal_id, goal) for goal in lost)
        return lost


def _dropped(goals: dict[str, Goal], time: float) -> list[Goal]:
    return [
        replace(g, time=time, status="canceled") for g in goals.values() if g.status == "active"
    ]
