"""Diagnose from a robot's topics: its servers, drive commands, sensors and diagnostics."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import inf
from operator import attrgetter
from typing import override

from expexp_ros.failure.diagnosers.clocks import OTHER_EPOCH_SECONDS, SKEW_SECONDS, ServerClock
from expexp_ros.failure.incident import Diagnoser, Diagnosis, Incident
from expexp_ros.task.catalogue import Catalogue
from expexp_ros.task.events import Diagnosed, Goal, Heard, TopicEvent, Velocity, Wiring

MIN_LINEAR = 0.02
MIN_ANGULAR = 0.05
"""Slower commands than these (m/s, rad/s) are not expected to move the robot."""
COMMAND_SECONDS = 0.5
STILL_SHARE = 0.1
"""A robot that makes less than this share of the commanded speed is not moving."""
STILL_SECONDS = 1.0
STILL_AGE = 2.0
STALE_SECONDS = 2.0
STALE_GAPS = 5
DIAGNOSTIC_SECONDS = 10.0


class Checks(Diagnoser):
    """Reports what was wrong when a goal failed or a report came, the most telling first."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue

    @override
    def diagnose(self, incident: Incident) -> Iterator[Diagnosis]:
        yield from incident.findings
        found = {self._catalogue.published_name(each.cause) for each in incident.findings}
        yield from (each for each in self._check(incident) if each.cause not in found)

    def _check(self, incident: Incident) -> Iterator[Diagnosis]:
        for goal in [goal for goal in incident.goals if goal.status == "lost"][:1]:
            software = self._catalogue.entry(goal).software or self._catalogue.say("software")
            yield Diagnosis("server_gone", {"action": goal.action, "software": software})
        if not (incident.goals or incident.report):
            return
        if not incident.findings:
            for wiring in [each for each in incident.recent(Wiring) if each.named][-1:]:
                yield from check_wiring(wiring) if _is_used(wiring, incident) else ()
            commands = [each for each in incident.recent(Velocity) if each.commanded and each.named]
            yield from check_motion(incident, commands)
        yield from check_sensors(incident, self._catalogue)
        yield from _check_diagnostics(incident)


def _seen(cause: str, **values: str) -> Diagnosis:
    return Diagnosis(cause, values, decisive=False)


def _is_used(wiring: Wiring, incident: Incident) -> bool:
    """Nav2's docking server publishes on `cmd_vel` even where the base listens elsewhere."""
    is_for_docking = wiring.publishers and all("dock" in name for name in wiring.publishers)
    return not is_for_docking or "dock" in incident.action


def check_wiring(wiring: Wiring) -> Iterator[Diagnosis]:
    if wiring.published and not wiring.subscribed:
        yield _seen("cmd_vel_unheard", topic=wiring.topic)
    elif wiring.published and set(wiring.published).isdisjoint(wiring.subscribed):
        yield _seen(
            "cmd_vel_type_mismatch",
            topic=wiring.topic,
            published=wiring.published[0].rpartition("/")[2],
            subscribed=wiring.subscribed[0].rpartition("/")[2],
        )


def is_moving(command: Velocity) -> bool:
    return command.linear > MIN_LINEAR or command.angular > MIN_ANGULAR


def _obeys(measured: Velocity, command: Velocity) -> bool:
    """A robot that pushes against something may still turn, so speed counts where there is any."""
    if command.linear > MIN_LINEAR:
        return measured.linear >= max(STILL_SHARE * command.linear, MIN_LINEAR / 2)
    return measured.angular >= max(STILL_SHARE * command.angular, MIN_ANGULAR / 2)


def check_motion(
    incident: Incident, commands: Sequence[Velocity], seconds: float = STILL_SECONDS
) -> Iterator[Diagnosis]:
    """Find the last spell in which odometry measured no motion although some was commanded."""
    odometry = [each for each in incident.recent(Velocity) if not each.commanded]
    named = [each for each in odometry if each.named]
    command = Velocity(-inf, True, 0.0, 0.0)
    since = until = -inf
    for velocity in sorted([*commands, *(named or odometry)], key=attrgetter("time")):
        if velocity.commanded:
            command = velocity
        elif _obeys(velocity, command):
            since = until = -inf
        elif is_moving(command) and velocity.time - command.time < COMMAND_SECONDS:
            since = since if velocity.time - until < STILL_SECONDS else velocity.time
            until = velocity.time
    if until - since >= seconds and incident.time - until < STILL_AGE:
        yield _seen("no_motion", seconds=f"{until - since:.0f}")


def check_sensors(
    incident: Incident,
    catalogue: Catalogue,
    silence: float = STALE_SECONDS,
    steps: Sequence[Goal] = (),
) -> Iterator[Diagnosis]:
    """The silent sensors, the first to stop first, and then those whose clocks are wrong."""
    sensors: dict[str, list[Heard]] = {}
    for heard in incident.recent(Heard):
        sensors.setdefault(heard.topic, []).append(heard)
    clock = ServerClock(incident, steps)
    skewed = []
    for messages in sorted(sensors.values(), key=lambda messages: messages[-1].time):
        last = messages[-1]
        sensor = catalogue.say(last.sensor)
        skew = clock.skew_of(messages)
        if has_stopped(messages, incident.time, silence):
            seconds = f"{incident.time - last.time:.0f}"
            stale = _seen("stale_sensor", sensor=sensor, topic=last.topic, seconds=seconds)
            yield replace(stale, culprit=sensor)
        elif skew > SKEW_SECONDS:
            cause = "clock_skew" if skew < OTHER_EPOCH_SECONDS else "other_epoch"
            seconds = f"{skew:.0f}" if skew >= 1.5 else f"{skew:.1f}"
            skewed.append(_seen(cause, topic=last.topic, seconds=seconds))
    yield from skewed


def has_stopped(messages: Sequence[TopicEvent], now: float, seconds: float = STALE_SECONDS) -> bool:
    """Whether a topic has been silent for `seconds`, and for much longer than it usually is."""
    gaps = len(messages) - 1
    usual_gap = (messages[-1].time - messages[0].time) / gaps if gaps else inf
    return now - messages[-1].time > max(seconds, STALE_GAPS * usual_gap)


def _check_diagnostics(incident: Incident) -> Iterator[Diagnosis]:
    errors: dict[str, str] = {}
    for diagnosed in incident.recent(Diagnosed):
        if incident.time - diagnosed.time < DIAGNOSTIC_SECONDS:
            errors.update(diagnosed.errors)
            for name in diagnosed.well:
                errors.pop(name, None)
    for name, message in errors.items():
        yield _seen("diagnostic_error", name=name, message=message)
