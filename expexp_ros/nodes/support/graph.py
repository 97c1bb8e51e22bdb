"""Find a robot's actions and topics, and turn them into one ordered stream of events."""

from abc import ABC, abstractmethod
from collections import deque
from functools import partial
from typing import Any

from rclpy.action import get_action_names_and_types
from rclpy.exceptions import NameValidationException
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from expexp_ros.errors import ExpexpError
from expexp_ros.nodes.support import qos
from expexp_ros.nodes.support.action_watcher import GoalSource, ResultRequest
from expexp_ros.nodes.support.base import BaseNode
from expexp_ros.nodes.support.interfaces import import_interface
from expexp_ros.nodes.support.listener import Listener
from expexp_ros.sources.translate import Reader, Translator
from expexp_ros.task.events import Event, Settings, Wiring
from expexp_ros.task.sampler import signal_sources
from expexp_ros.task.spec import Task

OWN_NODES = ("monitor", "expexp_recorder")
ONLOOKERS = ("_ros2cli", "rosbag2_recorder", "foxglove_bridge", "plotjuggler", "rqt_", "rviz")
"""How the names begin of nodes that subscribe to the drive commands but drive nothing."""
MAX_ACTIONS = 256


class ObserverNode(BaseNode, ABC):
    """Events wait behind an abort until its result is in, so that they keep their order."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        usual = Settings()
        actions = self.parameter("actions", [""], "The top-level actions. Others only give causes")
        sensors = self.parameter("sensor_topics", [""], "Sensors to check, besides laser scans")
        self.settings = Settings(
            namespace=self.get_namespace(),
            robot_id=self.parameter("robot_id", usual.robot_id, "The robot's name in messages"),
            actions=tuple(filter(None, actions)),
            settling_time=self.parameter(
                "settling_time",
                usual.settling_time,
                "Seconds within which a retry makes an abort harmless",
                limits=(0, 3600),
            ),
            cmd_vel_topic=self.parameter("cmd_vel_topic", usual.cmd_vel_topic, "Drive commands"),
            odom_topic=self.parameter("odom_topic", usual.odom_topic, "Measured motion"),
            sensor_topics=tuple(filter(None, sensors)),
        )
        try:
            self._cmd_vel = self.resolve_topic_name(
                self.settings.resolve(self.settings.cmd_vel_topic)
            )
        except (NameValidationException, RuntimeError) as error:
            raise ExpexpError(f"cmd_vel_topic: {' '.join(str(error).split())}") from error
        self.actions: dict[str, GoalSource] = {}
        self.wiring = Wiring(0.0, self._cmd_vel, (), ())
        self._topics: dict[str, tuple[str, Listener]] = {}
        self._queue: deque[Event | ResultRequest] = deque()
        self._started = self.now()

    @abstractmethod
    def on_event(self, event: Event) -> None: ...

    @abstractmethod
    def on_time(self, now: float) -> None:
        """Every event up to `now` has been given."""

    def observe(self, translator: Translator, task: Task | None) -> None:
        """Start to look for what `translator` reads."""
        self._translator = translator
        signals = {source.topic for source in signal_sources(task).values()} if task else set()
        marks = {test.topic for test in task.mapping.tests} if task else set()
        self._durable = set(map(self.settings.resolve, signals - marks))
        self.every(0.5, self._scan)
        self.every(0.05, self._flush)

    def emit(self, event: Event | ResultRequest) -> None:
        if isinstance(event, ResultRequest):
            self._look_at_wiring(event.time)
        self._queue.append(event)
        self._flush(tell_time=False)

    def _flush(self, tell_time: bool = True) -> None:
        while self._queue:
            head = self._queue[0]
            if not (event := head.poll() if isinstance(head, ResultRequest) else head):
                return
            self._queue.popleft()
            self.on_event(event)
        if tell_time:
            self.on_time(self.now())

    def _scan(self) -> None:
        self._started = min(self._started or self.now(), self.now())
        if not self._started:
            return  # Simulated time has not begun.
        for action, (kind, *_) in get_action_names_and_types(self):
            wanted = self._translator.covers(action) and len(self.actions) < MAX_ACTIONS
            if wanted and action not in self.actions:
                self.actions[action] = GoalSource(self, action, kind, self._started, self.emit)
        for source in self.actions.values():
            source.check_server()
        for topic, kinds in self.get_topic_names_and_types():
            if any(self._translator.readers(topic, kind) for kind in kinds):
                self._follow(topic)
        self._look_at_wiring(self.now())

    def _follow(self, topic: str) -> None:
        """Subscribe as the publishers publish, so that none of them has to complain."""
        if not (publishers := self.get_publishers_info_by_topic(topic)):
            return
        kinds = [publisher.topic_type for publisher in publishers]
        if topic in self._topics:
            if self._topics[topic][0] in kinds:
                return
            self._topics.pop(topic)[1].close()
        if not (interface := import_interface(kind := kinds[0])):
            self.get_logger().warning(f"Cannot read {topic}: {kind} is not installed.", once=True)
            return
        offers = [publisher.qos_profile for publisher in publishers]
        profile = QoSProfile(depth=qos.DEPTH)
        if any(offer.reliability == ReliabilityPolicy.BEST_EFFORT for offer in offers):
            profile.reliability = ReliabilityPolicy.BEST_EFFORT
        latched = all(offer.durability == DurabilityPolicy.TRANSIENT_LOCAL for offer in offers)
        if latched and topic in self._durable:
            profile.durability = DurabilityPolicy.TRANSIENT_LOCAL
        read = partial(self._read, self._translator.readers(topic, kind))
        self._topics[topic] = kind, Listener(self, interface, topic, profile, read)

    def _read(self, readers: list[Reader], message: Any) -> None:
        now = self.now()
        for read in readers:
            self.emit(read(now, message))

    def _look_at_wiring(self, now: float) -> None:
        published = {info.topic_type for info in self.get_publishers_info_by_topic(self._cmd_vel)}
        subscribed = {
            info.topic_type
            for info in self.get_subscriptions_info_by_topic(self._cmd_vel)
            if info.node_name not in (*OWN_NODES, self.get_name())
            and not info.node_name.startswith(ONLOOKERS)
        }
        if (published, subscribed) != (set(self.wiring.published), set(self.wiring.subscribed)):
            self.wiring = Wiring(now, self._cmd_vel, (*sorted(published),), (*sorted(subscribed),))
            self.emit(self.wiring)
