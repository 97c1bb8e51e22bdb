"""A rosbag2 bag as events. Custom types are read from the definitions in the bag."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import zstandard
from rosbags.serde import SerdeError
from rosbags.typesys import (
    Stores,
    TypesysError,
    get_types_from_idl,
    get_types_from_msg,
    get_typestore,
)
from rosbags.typesys.store import Typestore

from expexp_ros.errors import ExpexpError
from expexp_ros.sources.bag_files import DAMAGE, Topic, read_rows
from expexp_ros.sources.goal_status import STATUS_SUFFIX, GoalWatch
from expexp_ros.sources.run import Warn
from expexp_ros.sources.translate import Translator
from expexp_ros.task.events import Begin, Event

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
IDL_SEPARATOR = "=" * 80 + "\nIDL: "
IRREGULAR_TYPES = {"backup": "BackUp", "move_action": "MoveGroup", "gripper_cmd": "GripperCommand"}
UNREADABLE = (SerdeError, TypesysError, ExpexpError, AttributeError, *DAMAGE)

type Handler = Callable[[float, Any], list[Event]]


@cache
def _types_of(topic: Topic) -> Typestore:
    """The topic's own definitions, or the standard types for bags from before ROS 2 Iron."""
    if not topic.definition:
        return get_typestore(Stores.ROS2_HUMBLE)
    store = get_typestore(Stores.EMPTY)
    if topic.encoding == "ros2msg":
        store.register(get_types_from_msg(topic.definition, topic.kind))
        return store
    first, *others = topic.definition.split(IDL_SEPARATOR)
    for text in filter(str.strip, [first, *(part.partition("\n")[2] for part in others)]):
        store.register(get_types_from_idl(text))
    return store


def _usual_type(action: str) -> str:
    """A status topic does not tell its action's type, but stacks name actions after their types."""
    name = action.rpartition("/")[2]
    return IRREGULAR_TYPES.get(name) or name.title().replace("_", "")


def _choose_handler(topic: Topic, translator: Translator, start: float) -> Handler | None:
    action = topic.name.removesuffix(STATUS_SUFFIX)
    if action != topic.name and translator.fleet.covers(action):
        translator.fleet.add(action)
        watch = GoalWatch(action, _usual_type(action), start, start)
        return lambda time, message: [
            replace(goal, unread="not_logged") if goal.status == "aborted" else goal
            for goal in watch.read(time, message)
        ]
    readers = translator.readers(topic.name, topic.kind)
    if not readers:
        return None
    return lambda time, message: [event for read in readers for event in read(time, message)]


def read_bag(name: str, files: list[Path], translator: Translator, warn: Warn) -> Iterator[Event]:
    """The events in a bag's storage files."""
    handlers: dict[tuple[str, str], Handler | None] = {}
    unread: Counter[Topic] = Counter()
    start = None
    for file in files:
        for time, topic, data in read_rows(file, warn):
            if start is None:
                start = time
                yield Begin(time, name)
            key = topic.name, topic.kind
            if key not in handlers:
                handlers[key] = _choose_handler(topic, translator, start)
                if topic.name.endswith(STATUS_SUFFIX):  # A new robot's topics may now be wanted.
                    handlers = {k: v for k, v in handlers.items() if k[0].endswith(STATUS_SUFFIX)}
            handler = handlers[key]
            if handler:
                try:
                    plain = zstandard.decompress(data) if data[:4] == ZSTD_MAGIC else data
                    message = _types_of(topic).deserialize_cdr(plain, topic.kind)
                    yield from handler(time, message)
                except UNREADABLE:
                    unread[topic] += 1
    for topic, count in unread.items():
        why = "" if topic.definition else " The bag does not define this type."
        warn(f"{name}: {count} messages on {topic.name} ({topic.kind}) could not be read.{why}")
