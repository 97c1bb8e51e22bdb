"""What Nav2 says of its state: its goal, its safety zones and its nodes' lifecycles.

Each is read from log lines too, since those need no `nav2_msgs` and are in most bags.
"""

import re
from collections.abc import Iterator
from typing import Any

from expexp_ros.task.events import Event, Lifecycle, Log, Safety
from expexp_ros.task.spatial import Destination

_POINT = r"\((-?\d{1,8}\.\d+), (-?\d{1,8}\.\d+)\)"
_GOAL = re.compile(rf"Begin navigating from current location (?:{_POINT})?.*?to {_POINT}")
_NO_ROUTE = re.compile(
    rf"failed to (?:plan from {_POINT}.*?|generate a valid path )to {_POINT}",
)
_SAFETY = re.compile(
    r"Robot to (stop|slowdown|limit|approach|continue) (?:.*?due to (invalid source|\S+))?"
)
SAFETY_ACTIONS = ("continue", "stop", "slowdown", "approach", "limit")
"""In the order of `CollisionMonitorState`'s constants."""
LIFECYCLE_LINES = {"Activating": True, "Deactivating": False}
ACTIVE_STATES = ("activating", "active")
TRANSITIONS_SUFFIX = "/transition_event"


def read_log_line(log: Log) -> Iterator[Event]:
    if log.text in LIFECYCLE_LINES:
        yield Lifecycle(log.time, log.topic, LIFECYCLE_LINES[log.text])
    safety = _SAFETY.match(log.text)
    if safety:
        yield Safety(log.time, log.topic, safety[1], safety[2] or "")
    failure = _NO_ROUTE.search(log.text)
    points = failure or _GOAL.match(log.text)
    if points:
        start = (float(points[1]), float(points[2])) if points[1] else None
        goal = float(points[3]), float(points[4])
        yield Destination(log.time, log.topic, goal, start, unreachable=bool(failure))


def read_safety(topic: str, time: float, message: Any) -> Iterator[Safety]:
    if message.action_type < len(SAFETY_ACTIONS):
        yield Safety(time, topic, SAFETY_ACTIONS[message.action_type], message.polygon_name)


def read_transition(topic: str, time: float, message: Any) -> Iterator[Lifecycle]:
    node = topic.removesuffix(TRANSITIONS_SUFFIX)
    yield Lifecycle(time, node, message.goal_state.label in ACTIVE_STATES)
