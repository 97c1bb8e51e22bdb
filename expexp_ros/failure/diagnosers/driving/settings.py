"""Signs that a controller's settings make the task impossible, where nothing else is wrong."""

from collections.abc import Iterator
from math import dist

from expexp_ros.failure.diagnosers.checks import is_moving
from expexp_ros.failure.diagnosers.driving.drive import Drive
from expexp_ros.failure.diagnosers.driving.motion import Chain
from expexp_ros.failure.diagnosers.driving.steering import IS_HINDERED, NO_PROGRESS, is_clear_ahead
from expexp_ros.failure.diagnosers.driving.surroundings import Surroundings
from expexp_ros.failure.incident import Diagnosis

FOLLOWS = "begin computing control effort"
IDLE_SECONDS = 4.0
TURNING_SECONDS = 25.0
"""A robot that only turns for longer than this is not just turning to its route."""
HASTY_SECONDS = 1.0
"""No robot can show progress in less time."""
ON_GOAL_METRES = 0.2


def check_settings(drive: Drive, chain: Chain, around: Surroundings | None) -> Iterator[Diagnosis]:
    if drive.logged(IS_HINDERED):
        return
    lapses = [log for log in drive.logs if NO_PROGRESS in log.text]
    quote = [drive.quote(log) for log in lapses[:1]]
    if len(lapses) > 1 and all(_is_hasty(drive, log.time) for log in lapses):
        yield Diagnosis("progress_check_too_strict", evidence=quote)
    elif len(lapses) > 2 and drive.dithers and _is_at_goal(drive):
        yield Diagnosis("goal_check_too_strict", evidence=quote)
    elif around and _never_drives(chain, bool(lapses)) and is_clear_ahead(around):
        yield Diagnosis("controller_misconfigured")


def _is_hasty(drive: Drive, time: float) -> bool:
    return any(FOLLOWS in log.text and 0 <= time - log.time < HASTY_SECONDS for log in drive.logs)


def _is_at_goal(drive: Drive) -> bool:
    position = drive.scene.position
    return bool(position and drive.goal and dist(position, drive.goal) < ON_GOAL_METRES)


def _never_drives(chain: Chain, has_lapsed: bool) -> bool:
    """Whether the controller has been at work for a while without once asking for speed."""
    commands = chain.commands[chain.topics[0]] if chain.topics else []
    if len(commands) < 10 or not chain.lately(chain.topics[0]):
        return False
    turned_at = max((each.time for each in commands if is_moving(each)), default=commands[0].time)
    is_idle = commands[-1].time - turned_at > IDLE_SECONDS
    lasts = has_lapsed and commands[-1].time - commands[0].time > TURNING_SECONDS
    return (is_idle or lasts) and all(each.linear < 0.01 for each in commands)
