"""Follow the drive commands from the controller to the base, and find where they are lost."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from expexp_ros.failure.diagnosers.checks import MIN_LINEAR, check_motion, check_wiring, is_moving
from expexp_ros.failure.diagnosers.driving import software
from expexp_ros.failure.diagnosers.driving.drive import HALT_METRES, Drive
from expexp_ros.failure.diagnosers.driving.sensing import INVALID_SOURCE, moves_unmeasured
from expexp_ros.failure.incident import Diagnosis
from expexp_ros.task.events import Safety, Velocity, Wiring

WINDOW_SECONDS = 1.0
FRESH_SECONDS = 0.3
RIM = 0.25
THROTTLED = 0.25
"""A collision monitor that lets less than this share of the speed through holds the robot."""
STARTING_SECONDS = 1.8
"""A base may take this long to release its brakes and get going."""
_COMMANDS = re.compile(r"cmd|command")
_SIDE_INPUTS = re.compile(r"teleop|joy|key|manual|dock|remote")
_STAGES = (r"nav$|raw|controller$|_in$", r"smooth")
"""Without the wiring, as in a bag: the names of the first and second topics in the chain."""


class Chain:
    """The topics that the drive commands pass, in order, and what each carried during the drive."""

    def __init__(self, drive: Drive) -> None:
        self._until = min(drive.now, drive.ended)
        self.commands: dict[str, list[Velocity]] = defaultdict(list)
        for each in drive.incident.recent(Velocity):
            if each.commanded and drive.started <= each.time <= self._until:
                self.commands[each.topic].append(each)
        self.wiring = {each.topic: each for each in drive.incident.recent(Wiring)}
        self.topics = self._follow_wiring() or self._guess_from_names()

    def _follow_wiring(self) -> list[str]:
        topics: list[str] = []
        wires = list(self.wiring.values())
        onward = [w for w in wires if "controller" in map(software.part_of, w.publishers)]
        while onward:
            wire = max(onward, key=lambda w: (w.topic in self.commands, bool(w.subscribers)))
            topics.append(wire.topic)
            fed = (w for w in wires if not set(w.publishers).isdisjoint(wire.subscribers))
            onward = [] if wire.reaches_base else [w for w in fed if w.topic not in topics]
        return topics

    def _guess_from_names(self) -> list[str]:
        def is_stage(topic: str) -> bool:
            name = "/".join(topic.split("/")[-2:])
            is_command = _COMMANDS.search(name) and not _SIDE_INPUTS.search(name)
            return bool(is_command) or self.commands[topic][-1].named

        topics = sorted(filter(is_stage, list(self.commands)), key=_rank)
        last = [topic for topic in topics if _rank(topic)[0] == len(_STAGES)]
        idle = [topic for topic in last if not any(map(is_moving, self.commands[topic]))]
        side_inputs = [t for t in idle if idle != last and not self.commands[t][-1].named]
        return [topic for topic in topics if topic not in side_inputs]

    @property
    def is_whole(self) -> bool:
        """False if the last stage has published nothing, so that a bag does not show its topic."""
        return bool(self.wiring) or _rank(self.topics[-1])[0] == len(_STAGES)

    def lately(self, topic: str) -> list[Velocity]:
        since = self._until - WINDOW_SECONDS
        return [each for each in self.commands.get(topic, ()) if each.time >= since]

    def moves(self, topic: str) -> bool:
        """Whether most of the latest commands on a topic ask for motion."""
        lately = self.lately(topic)
        return 2 * sum(map(is_moving, lately)) > len(lately)

    def speed(self, topic: str) -> float:
        """How fast the latest commands would move the robot's rim, in m/s."""
        speeds = [each.linear + RIM * each.angular for each in self.lately(topic)]
        return sum(speeds) / max(len(speeds), 1)

    def is_flowing(self, topic: str) -> bool:
        return any(
            is_moving(c) and self._until - c.time < FRESH_SECONDS for c in self.lately(topic)
        )

    def feeder(self, index: int) -> str:
        """The node that passes the commands on to the topic at `index`, if that is known."""
        before, after = (self.wiring.get(self.topics[i]) for i in (index - 1, index))
        nodes = set(before.subscribers).intersection(after.publishers) if before and after else ()
        return min(nodes, default="")


def _rank(topic: str) -> tuple[int, int]:
    stage = next((n for n, name in enumerate(_STAGES) if re.search(name, topic)), len(_STAGES))
    return stage, len(topic)


def holding_zone(drive: Drive, chain: Chain) -> str | None:
    """The name of the collision monitor's zone that holds the robot; empty if it has no name.

    The monitor looks only when it gets a command, so without any its last state says nothing.
    """
    if not any(map(chain.lately, chain.topics)):
        return None
    for safety in drive.incident.recent(Safety)[-1:]:
        if safety.action == "continue" or safety.zone == INVALID_SOURCE:
            return None
        passed = chain.speed(chain.topics[-1]) if chain.is_whole else 0.0
        is_throttled = passed < THROTTLED * max(map(chain.speed, chain.topics))
        is_throttled &= safety.action == "approach" or passed < MIN_LINEAR
        is_stopped = safety.action == "stop" and passed < MIN_LINEAR
        return safety.zone if is_stopped or is_throttled else None
    loss = _first_loss(chain)
    by_monitor = loss and software.part_of(chain.feeder(loss)) == "collision_monitor"
    return "" if loss and by_monitor and _was_zeroed(chain, loss) else None


def check_monitor_sources(drive: Drive, chain: Chain) -> Iterator[Diagnosis]:
    """The collision monitor lacks data, although no sensor that is watched has failed."""
    is_held = any(each.zone == INVALID_SOURCE for each in drive.incident.recent(Safety)[-1:])
    if is_held and any(map(chain.moves, chain.topics)):
        yield Diagnosis("monitor_lacks_data")


def _first_loss(chain: Chain) -> int | None:
    """The index of the first topic that asks for no motion, although the one before it does."""
    moving = [chain.moves(topic) for topic in chain.topics]
    if not any(moving) or moving[-1]:
        return None
    return len(moving) - moving[::-1].index(True)


def _was_zeroed(chain: Chain, index: int) -> bool:
    return any(not is_moving(each) for each in chain.commands.get(chain.topics[index], [])[-1:])


def check_chain(drive: Drive, chain: Chain) -> Iterator[Diagnosis]:
    if not chain.topics or drive.travelled(WINDOW_SECONDS) >= HALT_METRES:
        return
    loss = _first_loss(chain)
    if loss and chain.is_flowing(chain.topics[loss - 1]):
        yield from _check_loss(drive, chain, loss)
    elif chain.moves(chain.topics[-1]):
        yield from _check_base(drive, chain)


def _check_loss(drive: Drive, chain: Chain, index: int) -> Iterator[Diagnosis]:
    """A stage gives zeros, or nothing. A safety stop is not its fault, and is told elsewhere."""
    before, after = chain.topics[index - 1 : index + 1]
    node = chain.feeder(index)
    part = software.part_of(node) or ("smoother" if "smooth" in after else "")
    stops = [each for each in drive.incident.recent(Safety)[-1:] if each.action != "continue"]
    if part != "smoother" and (
        stops or (part == "collision_monitor" and _was_zeroed(chain, index))
    ):
        return
    values = {"stage": drive.catalogue.say(part or "stage"), "before": before, "after": after}
    if _was_zeroed(chain, index):
        yield Diagnosis("commands_zeroed", values, node)
        return
    yield from _mismatch(chain.wiring.get(before))
    yield from _check_inactive(drive)
    yield Diagnosis("commands_lost", values, node)


def _mismatch(wiring: Wiring | None) -> Iterator[Diagnosis]:
    for fault in check_wiring(wiring) if wiring else ():
        yield replace(fault, decisive=True)


def _check_inactive(drive: Drive) -> Iterator[Diagnosis]:
    for node in software.inactive_nodes(drive):
        if software.part_of(node.topic) in ("smoother", "collision_monitor"):
            yield software.blame(drive, "server_inactive", node.topic)


def _check_base(drive: Drive, chain: Chain) -> Iterator[Diagnosis]:
    """The last topic asks for motion, and there is none."""
    last = chain.topics[-1]
    named = (each for each in chain.wiring.values() if each.named)
    wiring = chain.wiring.get(last) if last else next(named, None)  # Version 1 kept no topics.
    stillness = list(check_motion(drive.incident, chain.commands[last], STARTING_SECONDS))
    has_odometry = any(not each.commanded for each in drive.incident.recent(Velocity))
    asked_for = chain.commands[last][-1].time - chain.commands[last][0].time
    if (has_odometry and not stillness) or asked_for < STARTING_SECONDS:
        return
    if stillness and moves_unmeasured(drive):
        yield Diagnosis("frozen_odometry", culprit=drive.catalogue.say("odometry"))
        return
    yield from _mismatch(wiring)
    if chain.is_whole:
        yield from (replace(each, decisive=True) for each in stillness)
    else:
        yield from _check_inactive(drive)
