"""Plain checks of a robot's topics. Each reports only what it has seen."""

from dataclasses import dataclass
from math import inf

from expexp_ros.task.events import Diagnosed, Event, Heard, Velocity, Wiring, remember

CHECKS = {
    "cmd_vel_unheard": ("topic",),
    "cmd_vel_type_mismatch": ("topic", "published", "subscribed"),
    "no_motion": ("seconds",),
    "clock_skew": ("topic", "seconds"),
    "stale_sensor": ("topic", "seconds"),
    "diagnostic_error": ("name", "message"),
}
"""Each check, and the values that its sentences may name."""

MIN_LINEAR, MIN_ANGULAR = 0.02, 0.05
"""Slower commands than these (m/s, rad/s) are not expected to move the robot."""
STILL_SHARE = 0.1
"""A robot that makes less than this share of the commanded speed is not moving."""
STILL_SECONDS = 1.0
RECENT_SECONDS = 2.0
SKEW_SECONDS = 1.0
OTHER_EPOCH_SECONDS = 1e6
"""Stamps this far from the observer's own clock mean that only one side uses simulated time."""
STALE_SECONDS, STALE_GAPS = 2.0, 5
DIAGNOSTIC_SECONDS = 10.0
MAX_SOURCES = 256


@dataclass(frozen=True)
class Observation:
    """A check that failed, and the values for its sentences."""

    check: str
    values: dict[str, str]


@dataclass(frozen=True)
class _Sensor:
    last: Heard
    usual_gap: float


class Checks:
    """Follows the events, in constant memory."""

    def __init__(self) -> None:
        self._wiring: Wiring | None = None
        self._command = Velocity(-inf, True, 0.0, 0.0)
        self._still = (-inf, -inf)
        self._sensors: dict[str, _Sensor] = {}
        self._errors: dict[str, tuple[float, str]] = {}

    def feed(self, event: Event) -> None:
        if isinstance(event, Wiring):
            self._wiring = event
        elif isinstance(event, Velocity) and event.commanded:
            self._command = event
        elif isinstance(event, Velocity):
            self._compare_motion(event)
        elif isinstance(event, Heard):
            remember(self._sensors, event.topic, self._hear(event), MAX_SOURCES)
        elif isinstance(event, Diagnosed):
            for name, message in event.errors.items():
                remember(self._errors, name, (event.time, message), MAX_SOURCES)
            for name in event.well:
                self._errors.pop(name, None)

    def _hear(self, event: Heard) -> _Sensor:
        if not (before := self._sensors.get(event.topic)):
            return _Sensor(event, inf)
        gap = event.time - before.last.time
        return _Sensor(
            event, gap if before.usual_gap == inf else 0.8 * before.usual_gap + 0.2 * gap
        )

    def _compare_motion(self, measured: Velocity) -> None:
        command, now = self._command, measured.time
        linear, angular = max(command.linear, MIN_LINEAR), max(command.angular, MIN_ANGULAR)
        if not (
            measured.linear < STILL_SHARE * linear and measured.angular < STILL_SHARE * angular
        ):
            self._still = (-inf, -inf)
        elif now - command.time < 0.5 and (linear, angular) != (MIN_LINEAR, MIN_ANGULAR):
            since, until = self._still
            self._still = (since if now - until < STILL_SECONDS else now, now)

    def observe(self, now: float, server_offset: float | None) -> list[Observation]:
        """What is wrong at this moment, the most telling first.

        Sensor stamps are compared with the failed action's clock, `server_offset` ahead of ours.
        """
        found = self._observe_wiring()
        since, until = self._still
        if until - since >= STILL_SECONDS and now - until < RECENT_SECONDS:
            found.append(Observation("no_motion", {"seconds": f"{until - since:.0f}"}))
        for topic, sensor in sorted(self._sensors.items()):
            silence = now - sensor.last.time
            skew = abs(sensor.last.stamp - sensor.last.time - (server_offset or 0.0))
            comparable = server_offset is not None or skew < OTHER_EPOCH_SECONDS
            if silence > max(STALE_SECONDS, STALE_GAPS * sensor.usual_gap):
                values = {"topic": topic, "seconds": f"{silence:.0f}"}
                found.append(Observation("stale_sensor", values))
            elif skew > SKEW_SECONDS and comparable and sensor.last.stamp:
                found.append(Observation("clock_skew", {"topic": topic, "seconds": f"{skew:.0f}"}))
        for name, (time, message) in self._errors.items():
            if now - time < DIAGNOSTIC_SECONDS:
                found.append(Observation("diagnostic_error", {"name": name, "message": message}))
        return found

    def _observe_wiring(self) -> list[Observation]:
        wiring = self._wiring
        if not wiring or not wiring.published or set(wiring.published) & set(wiring.subscribed):
            return []
        if not wiring.subscribed:
            return [Observation("cmd_vel_unheard", {"topic": wiring.topic})]
        values = {
            "topic": wiring.topic,
            "published": wiring.published[0].rpartition("/")[2],
            "subscribed": wiring.subscribed[0].rpartition("/")[2],
        }
        return [Observation("cmd_vel_type_mismatch", values)]
