"""Sample a stream of task states and find each failure in it once, by message stamps alone."""

from bisect import bisect_left
from dataclasses import dataclass, field
from functools import cached_property
from math import inf, isfinite
from operator import attrgetter
from typing import Any
from urllib.parse import quote

from expexp_ros.errors import ExpexpError
from expexp_ros.task.features import feature_vector
from expexp_ros.task.spec import Task
from expexp_ros.task.state import ActionState, Status, TaskState

MAX_ROBOTS = 256
MAX_ENTITIES = 64
MAX_ACTIONS = 64
MAX_SIGNALS = 256
MAX_NAME_LENGTH = 200
MAX_HISTORY = 20_000
"""States kept for one episode, however short the time between them."""
REMEMBERED_EPISODES = 4
REMEMBERED_FAILURES = 1024
LATE_SECONDS = 3.0
"""A state this much older than the newest is late. Any older, and time has jumped back."""
SILENT_SECONDS = 60.0
"""After this long, a robot gives up its place to a new one when all places are taken."""

_COUNTS = ("entities", MAX_ENTITIES), ("actions", MAX_ACTIONS), ("signals", MAX_SIGNALS)
_STAMP, _FAILED = attrgetter("stamp"), Status.FAILED


@dataclass(frozen=True)
class Sample:
    """A moment to explain: a failure, or progress if `failed_action` is empty.

    `history` is the task file's window of states, oldest first, and ends at that moment.
    `witnessed` is false if the failure was already standing when the tracker first heard of it.
    """

    task: Task
    history: tuple[TaskState, ...]
    failed_action: str = ""
    failure_id: str = ""
    witnessed: bool = True

    @property
    def state(self) -> TaskState:
        return self.history[-1]

    @cached_property
    def features(self) -> dict[str, float]:
        return feature_vector(self.task, self.state)


@dataclass
class _Episode:
    history: list[TaskState] = field(default_factory=list)
    stamps: list[float] = field(default_factory=list)
    reported: dict[str, None] = field(default_factory=dict)
    next_sample: float = -inf


def failure_id(state: TaskState, action: ActionState) -> str:
    """An id that is the same whoever works it out, and differs for every failure."""
    parts = (state.robot_id, state.episode_id, action.name, str(action.attempt))
    return "/".join(quote(part, safe="") for part in parts)


def _failures(state: TaskState) -> dict[str, str]:
    return {failure_id(state, a): a.name for a in state.actions if a.status == _FAILED}


class Tracker:
    """Follows any number of robots. States may be dropped, repeated or out of order."""

    def __init__(self, task: Task) -> None:
        self._task, self._seconds = task, task.window.seconds
        self._robots: dict[str, dict[str, _Episode]] = {}

    def update(self, state: TaskState) -> list[Sample]:
        """Take in a state. Returns its new failures, or a progress sample if one is due."""
        _check_limits(state)
        failures = _failures(state)
        episode = self._find_episode(state, failures)
        history, stamps, stamp = episode.history, episode.stamps, state.stamp
        index = bisect_left(stamps, stamp)
        new = failures and {key: a for key, a in failures.items() if key not in episode.reported}

        samples = []
        if new or (not failures and stamp >= episode.next_sample):
            window = (*history[bisect_left(stamps, stamp - self._seconds - 1e-6) : index], state)
            samples = [Sample(self._task, window, new[key], key, bool(history)) for key in new]
            samples = samples or [Sample(self._task, window)]
            episode.next_sample = stamp + self._task.sample_period - 1e-6
            episode.reported.update(dict.fromkeys(new))
            while len(episode.reported) > REMEMBERED_FAILURES:
                del episode.reported[next(iter(episode.reported))]

        if index == len(stamps) or stamps[index] != stamp:
            history.insert(index, state)
            stamps.insert(index, stamp)
        elif new:
            history[index] = state
        stale = bisect_left(stamps, stamps[-1] - self._seconds - LATE_SECONDS)
        if stale or (stale := int(len(stamps) > MAX_HISTORY)):
            del history[:stale], stamps[:stale]
        return samples

    def standing(self) -> set[str]:
        """The ids of the failures in each robot's newest state."""
        return {key for robot in self._robots for key in _failures(self._newest(robot))}

    def _newest(self, robot: str) -> TaskState:
        return next(reversed(self._robots[robot].values())).history[-1]

    def _find_episode(self, state: TaskState, failures: dict[str, str]) -> _Episode:
        if state.robot_id not in self._robots:
            self._admit_robot(state)
        episodes = self._robots[state.robot_id]
        if episode := episodes.get(state.episode_id):
            jumped_back = state.stamp < episode.history[-1].stamp - LATE_SECONDS
            if not jumped_back or episode.reported.keys() & failures.keys():
                return episode
            del episodes[state.episode_id]
        episodes[state.episode_id] = _Episode()
        if len(episodes) > REMEMBERED_EPISODES:
            del episodes[next(iter(episodes))]
        return episodes[state.episode_id]

    def _admit_robot(self, state: TaskState) -> None:
        if len(self._robots) >= MAX_ROBOTS:
            quietest = min(map(self._newest, self._robots), key=_STAMP)
            if state.stamp - quietest.stamp < SILENT_SECONDS:
                raise ExpexpError(f"Robot {state.robot_id!r} is past the limit of {MAX_ROBOTS}.")
            del self._robots[quietest.robot_id]
        self._robots[state.robot_id] = {}


def check_counts(state: Any) -> None:
    """Refuse a state, or its message before it is converted, that has too much of anything."""
    for kind, limit in _COUNTS:
        if (count := len(getattr(state, kind))) > limit:
            raise ExpexpError(f"A task state has {count} {kind}; the limit is {limit}.")


def _check_limits(state: TaskState) -> None:
    if not isfinite(state.stamp):
        raise ExpexpError(f"A task state's stamp must be a number, not {state.stamp}.")
    check_counts(state)
    for name in state.robot_id, state.episode_id, state.desired_object, state.goal, *state.signals:
        if len(name) > MAX_NAME_LENGTH:
            raise _too_long(name)
    named: Any
    for named in *state.entities, *state.actions:
        if len(named.name) > MAX_NAME_LENGTH:
            raise _too_long(named.name)


def _too_long(name: str) -> ExpexpError:
    return ExpexpError(
        f"The name {name[:20]!r}... has {len(name)} characters; the limit is {MAX_NAME_LENGTH}."
    )
