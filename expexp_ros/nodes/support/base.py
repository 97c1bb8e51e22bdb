"""What every node here has: described parameters, wall-clock timers and diagnostics."""

from collections.abc import Callable, Collection
from typing import Any, override

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)
from rclpy.clock import Clock, ClockType
from rclpy.event_handler import PublisherEventCallbacks
from rclpy.exceptions import ParameterException
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.publisher import Publisher
from rclpy.timer import Timer
from rclpy.validate_namespace import validate_namespace

from expexp_ros.errors import ExpexpError, UnknownNameError

type Health = tuple[bytes, str, dict[str, object]]
"""A diagnostic level, its message, and the values behind it."""


class BaseNode(Node):
    """The base of every node here. Its timers go on when simulated time stands still."""

    def __init__(self, name: str, namespace: str | None = None) -> None:
        if namespace:
            namespace = "/" + namespace.strip("/")
            validate_namespace(namespace)
        super().__init__(name, namespace=namespace)
        self._wall_clock = Clock(clock_type=ClockType.STEADY_TIME)
        self._choices: dict[str, Collection[str]] = {}
        self.add_on_set_parameters_callback(self._check_choices)

    @override
    def create_publisher(self, *arguments: Any, **options: Any) -> Publisher:
        """Create a publisher without rclpy's event handlers, which cost time at each message."""
        options.setdefault("event_callbacks", PublisherEventCallbacks(use_default_callbacks=False))
        return super().create_publisher(*arguments, **options)

    def parameter[T](
        self,
        name: str,
        default: T,
        description: str,
        *,
        choices: Collection[str] = (),
        limits: tuple[float, float] | None = None,
        live: bool = False,
    ) -> T:
        """Declare a parameter and return its value. Only a `live` one may be changed later."""
        descriptor = ParameterDescriptor(description=description, read_only=not live)
        if choices:
            self._choices[name] = choices
            descriptor.additional_constraints = f"One of: {', '.join(filter(None, choices))}"
        if limits and isinstance(default, int):
            descriptor.integer_range = [IntegerRange(from_value=limits[0], to_value=limits[1])]
        elif limits:
            low, high = map(float, limits)
            descriptor.floating_point_range = [FloatingPointRange(from_value=low, to_value=high)]
        try:
            return self.declare_parameter(name, default, descriptor).value
        except ParameterException as error:
            reason = str(error).removesuffix(f": {name}").rpartition("Reason: ")[2]
            raise ExpexpError(reason) from error

    def _check_choices(self, parameters: list[Parameter]) -> SetParametersResult:
        for parameter in parameters:
            choices = self._choices.get(parameter.name)
            if choices and parameter.value not in choices:
                valid = list(filter(None, choices))
                error = UnknownNameError(parameter.name, str(parameter.value), valid)
                return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def now(self) -> float:
        """ROS time in seconds: simulated with `use_sim_time`, and 0 until that begins."""
        return self.get_clock().now().nanoseconds / 1e9

    def every(self, seconds: float, callback: Callable[[], None]) -> Timer:
        """Call `callback` at this period of wall-clock time."""
        return self.create_timer(seconds, callback, clock=self._wall_clock)

    def report_health(self, health: Callable[[], Health]) -> None:
        """Publish on /diagnostics once a second, and log each new complaint."""
        publisher = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        last_level = DiagnosticStatus.OK

        def publish() -> None:
            nonlocal last_level
            level, text, values = health()
            if level not in (last_level, DiagnosticStatus.OK):
                self.get_logger().info(text)
            last_level = level
            message = DiagnosticArray()
            message.header.stamp = self.get_clock().now().to_msg()
            pairs = [KeyValue(key=key, value=str(value)) for key, value in values.items()]
            name = self.get_fully_qualified_name()
            message.status = [DiagnosticStatus(level=level, name=name, message=text, values=pairs)]
            publisher.publish(message)

        self.every(1.0, publish)

    def close(self) -> None:
        """Finish what must be finished before the node is destroyed."""
