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
from expexp_ros.sources.run import Warn
from expexp_ros.sources.translate import STATUS_SUFFIX, GoalWatch, Translator
from expexp_ros.task.events import Begin, Event

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
IDL_SEPARATOR = "=" * 80 + "\nIDL: "
UNREADABLE = (SerdeError, TypesysError, ExpexpError, AttributeError, *DAMAGE)

type Handler = Callable[[float, Any], list[Any]]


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


def _choose_handler(topic: Topic, translator: Translator, start: float) -> Handler | None:
    if topic.name.endswith(STATUS_SUFFIX) and translator.covers(topic.name):
        watch = GoalWatch(topic.name.removesuffix(STATUS_SUFFIX), "", start, start)
        return lambda time, message: [
            replace(goal, unread="not_logged") if goal.status == "aborted" else goal
            for goal in watch.read(time, message)
        ]
    readers = translator.readers(topic.name, topic.kind)
    return (lambda time, message: [read(time, message) for read in readers]) if readers else None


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
            if (key := topic[:2]) not in handlers:
                handlers[key] = _choose_handler(topic, translator, start)
            if handler := handlers[key]:
                try:
                    plain = zstandard.decompress(data) if data[:4] == ZSTD_MAGIC else data
                    yield from handler(time, _types_of(topic).deserialize_cdr(plain, topic.kind))
                except UNREADABLE:
                    unread[topic] += 1
    for topic, count in unread.items():
        why = "" if topic.definition else " The bag does not define this type."
        warn(f"{name}: {count} messages on {topic.name} ({topic.kind}) could not be read.{why}")
