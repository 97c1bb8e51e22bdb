"""Diagnose from a robot's topics: its servers, drive commands, sensors and diagnostics."""

from collections.abc import Iterator, Sequence
from math import inf
from typing import override

from expexp_ros.failure.incident import Diagnoser, Diagnosis, Incident
from expexp_ros.task.catalogue import Catalogue
from expexp_ros.task.events import Diagnosed, Heard, TopicEvent, Velocity, Wiring

MIN_LINEAR = 0.02
MIN_ANGULAR = 0.05
"""Slower commands than these (m/s, rad/s) are not expected to move the robot."""
COMMAND_SECONDS = 0.5
STILL_SHARE = 0.1
"""A robot that makes less than this share of the commanded speed is not moving."""
STILL_SECONDS = 1.0
STILL_AGE = 2.0
SKEW_SECONDS = 1.0
OTHER_EPOCH_SECONDS = 1e6
"""Stamps this far from the observer's own clock mean that only one side uses simulated time."""
STALE_SECONDS = 2.0
STALE_GAPS = 5
DIAGNOSTIC_SECONDS = 10.0


class Checks(Diagnoser):
    """Reports what was wrong when a goal failed or a report came, the most telling first."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue

    @override
    def diagnose(self, incident: Incident) -> Iterator[Diagnosis]:
        for goal in [goal for goal in incident.goals if goal.status == "lost"][:1]:
            software = self._catalogue.entry(goal).software or self._catalogue.say("software")
            yield Diagnosis("server_gone", {"action": goal.action, "software": software})
        if incident.goals or incident.report:
            for check in _check_wiring, _check_motion, _check_sensors, _check_diagnostics:
                yield from check(incident)


def _seen(cause: str, **values: str) -> Diagnosis:
    return Diagnosis(cause, values, decisive=False)


def _check_wiring(incident: Incident) -> Iterator[Diagnosis]:
    for wiring in incident.recent(Wiring)[-1:]:
        if wiring.published and not wiring.subscribed:
            yield _seen("cmd_vel_unheard", topic=wiring.topic)
        elif wiring.published and set(wiring.published).isdisjoint(wiring.subscribed):
            yield _seen(
                "cmd_vel_type_mismatch",
                topic=wiring.topic,
                published=wiring.published[0].rpartition("/")[2],
                subscribed=wiring.subscribed[0].rpartition("/")[2],
            )


def _check_motion(incident: Incident) -> Iterator[Diagnosis]:
    """Find the last spell in which odometry measured no motion although some was commanded."""
    command = Velocity(-inf, True, 0.0, 0.0)
    since = until = -inf
    for velocity in incident.recent(Velocity):
        linear = max(command.linear, MIN_LINEAR)
        angular = max(command.angular, MIN_ANGULAR)
        commands_motion = linear > MIN_LINEAR or angular > MIN_ANGULAR
        if velocity.commanded:
            command = velocity
        elif velocity.linear >= STILL_SHARE * linear or velocity.angular >= STILL_SHARE * angular:
            since = until = -inf
        elif commands_motion and velocity.time - command.time < COMMAND_SECONDS:
            since = since if velocity.time - until < STILL_SECONDS else velocity.time
            until = velocity.time
    if until - since >= STILL_SECONDS and incident.time - until < STILL_AGE:
        yield _seen("no_motion", seconds=f"{until - since:.0f}")


def _check_sensors(incident: Incident) -> Iterator[Diagnosis]:
    """Stamps are compared with the clock of the failed action's server, where that was seen."""
    server_offset = incident.origin.clock_offset if incident.origin else None
    sensors: dict[str, list[Heard]] = {}
    for heard in incident.recent(Heard):
        sensors.setdefault(heard.topic, []).append(heard)
    for topic, messages in sorted(sensors.items()):
        last = messages[-1]
        skew = abs(last.stamp - last.time - (server_offset or 0.0))
        comparable = server_offset is not None or skew < OTHER_EPOCH_SECONDS
        if has_stopped(messages, incident.time):
            yield _seen("stale_sensor", topic=topic, seconds=f"{incident.time - last.time:.0f}")
        elif skew > SKEW_SECONDS and comparable and last.stamp:
            yield _seen("clock_skew", topic=topic, seconds=f"{skew:.0f}")


def has_stopped(messages: Sequence[TopicEvent], now: float) -> bool:
    """Whether a topic has been silent for much longer than it usually is."""
    gaps = len(messages) - 1
    usual_gap = (messages[-1].time - messages[0].time) / gaps if gaps else inf
    return now - messages[-1].time > max(STALE_SECONDS, STALE_GAPS * usual_gap)


def _check_diagnostics(incident: Incident) -> Iterator[Diagnosis]:
    errors: dict[str, str] = {}
    for diagnosed in incident.recent(Diagnosed):
        if incident.time - diagnosed.time < DIAGNOSTIC_SECONDS:
            errors.update(diagnosed.errors)
            for name in diagnosed.well:
                errors.pop(name, None)
    for name, message in errors.items():
        yield _seen("diagnostic_error", name=name, message=message)
