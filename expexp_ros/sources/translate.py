"""Which topics matter, and the events in their messages. One code for live topics and bags."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from math import hypot
from typing import Any

from expexp_ros.sources.messages import (
    MAX_TEXT,
    byte_value,
    flatten,
    stamp_from_ros,
    task_state_from_ros,
)
from expexp_ros.task import events
from expexp_ros.task.events import Event, Settings
from expexp_ros.task.fleet import Fleet
from expexp_ros.task.spec import Task

TASK_STATE = "expexp_ros/msg/TaskState"
TWISTS = ("geometry_msgs/msg/Twist", "geometry_msgs/msg/TwistStamped")
ODOMETRY = "nav_msgs/msg/Odometry"
SCAN = "sensor_msgs/msg/LaserScan"
LOG = "rcl_interfaces/msg/Log"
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
_TERMINAL_CODES = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0b-\x1f\x7f-\x9f]")
"""Some nodes colour their log lines."""

type Reader = Callable[[float, Any], Event | None]


class Translator:
    """Chooses the topics that the checks need, the task's, those in `topics`, or `everything`.

    It knows of the robots whose actions are added to its `fleet`.
    """

    def __init__(
        self,
        settings: Settings,
        task: Task | None = None,
        topics: Collection[str] = (),
        everything: bool = False,
    ) -> None:
        self.settings = settings
        self.fleet = Fleet(settings, task)
        self._topics = topics
        self._everything = everything
        self._fields: dict[str, set[str]] = defaultdict(set)
        for source in task.sources if task else ():
            self._fields[settings.resolve(source.topic)].add(source.field.partition(".")[0])
        self.mapped_topics = set(filter(None, self._fields))
        tests = task.mapping.tests if task else ()
        self._marks = {settings.resolve(test.topic) for test in tests}

    def holds_a_value(self, topic: str, kind: str) -> bool:
        """Whether a latched message from before the start still counts. An old mark would not."""
        wanted = topic in self.mapped_topics or self.fleet.is_named(topic, *self._topics)
        return wanted and kind != LOG and topic not in self._marks

    def readers(self, topic: str, kind: str) -> list[Reader]:
        """The functions from a receive time and a message of type `kind` to an event."""
        settings = self.settings
        named = partial(self.fleet.is_named, topic)
        ours = self.fleet.covers(topic)
        if kind == LOG:
            return [self._read_log] if self._everything or named(*self._topics) else []
        readers: list[Reader] = []
        if kind in TWISTS and named(settings.cmd_vel_topic):
            readers.append(partial(_read_velocity, topic, True))
        if kind == ODOMETRY and named(settings.odom_topic):
            readers.append(partial(_read_velocity, topic, False))
        if (kind == SCAN and ours) or named(settings.odom_topic, *settings.sensor_topics):
            readers.append(partial(_read_stamp, topic))
        if kind == DIAGNOSTICS and named("/diagnostics", "diagnostics"):
            readers.append(partial(_read_diagnostics, topic))
        if kind == TASK_STATE and named("task_state"):
            readers.append(partial(self.read_state, self.fleet.namespace_of(topic)))
        plain = ours and "/_" not in topic and not kind.startswith(NOT_SIGNALS)
        if (self._everything and plain) or named(*self._topics):
            readers.append(partial(_read_fields, topic, None))
        elif topic in self._fields:
            readers.append(partial(_read_fields, topic, self._fields[topic]))
        return readers

    def read_state(self, namespace: str, time: float, message: Any) -> Event:
        """A state from a robot's own namespace is that robot's, whatever it calls itself."""
        state = task_state_from_ros(message)
        if namespace != self.fleet.root:
            state = replace(state, robot_id=self.fleet.robot_id(namespace))
        return events.State(time, state)

    def _read_log(self, time: float, message: Any) -> Event | None:
        text = _TERMINAL_CODES.sub("", message.msg[:MAX_TEXT])
        logger = "/" + message.name.replace(".", "/")
        return events.Log(time, logger, text) if self.fleet.covers(logger) else None


def _read_fields(topic: str, only: set[str] | None, time: float, message: Any) -> Event:
    return events.Reading(time, topic, flatten(message, only))


def _read_velocity(topic: str, commanded: bool, time: float, message: Any) -> Event:
    while hasattr(message, "twist"):
        message = message.twist
    linear = hypot(message.linear.x, message.linear.y)
    return events.Velocity(time, commanded, linear, abs(message.angular.z), topic)


def _read_stamp(topic: str, time: float, message: Any) -> Event:
    stamp = stamp_from_ros(message.header.stamp) if hasattr(message, "header") else 0.0
    return events.Heard(time, topic, stamp)


def _read_diagnostics(topic: str, time: float, message: Any) -> Event:
    errors = {s.name: s.message for s in message.status if byte_value(s.level) == DIAGNOSTIC_ERROR}
    well = tuple(s.name for s in message.status if s.name not in errors)
    return events.Diagnosed(time, errors, well, topic)
