"""What the page knows of the robot, from the public topics."""

import time
from dataclasses import dataclass, field
from math import inf
from typing import NamedTuple

from expexp_ros.task.explanation import Explanation
from expexp_ros.task.spec import Task
from expexp_ros.task.state import ActionState, Status, TaskState
from expexp_ros.task.templates import say_of_state, sentence
from expexp_ros.viewer.pictures import MAX_STEPS, Pictures

MAX_FAILURES = 30


class Failure(NamedTuple):
    """An explanation, and when the page heard of it."""

    said: Explanation
    heard: str = ""


class Choice(NamedTuple):
    """What an agent chose at one step, and what it could have."""

    action: str
    valid: tuple[str, ...]


class EpisodeStatus(NamedTuple):
    """A simulated episode. `outcome` is succeeded or ended if it is over without a failure."""

    episode_id: str = ""
    outcome: str = ""
    seed: int = 0
    object: str = ""
    scenarios: tuple[str, ...] = ()
    objects: tuple[str, ...] = ()


@dataclass
class ViewModel:
    """Holds all that the page shows, apart from any widget.

    Of several robots, it follows the first that is heard, and then the last that failed.
    """

    task: Task | None = None
    timeout: float = 3.0
    state: TaskState | None = None
    narration: str = ""
    episode: EpisodeStatus = field(default_factory=EpisodeStatus)
    paused: bool = False
    failures: dict[str, Failure] = field(default_factory=dict)
    standing: list[Failure] = field(default_factory=list)
    choices: dict[int, Choice] = field(default_factory=dict)
    chooser: tuple[str, str] = ("", "")
    """The robot and the episode of `choices`."""
    pictures: Pictures = field(default_factory=Pictures)
    _state_at: float = -inf
    _explainers: dict[str, tuple[float, tuple[str, str] | None]] = field(default_factory=dict)

    @property
    def failure(self) -> Failure | None:
        """The newest failure that still stands."""
        return self.standing[-1] if self.standing else None

    @property
    def earlier(self) -> list[Failure]:
        """All the others, newest first."""
        current = self.failure and self.failure.said.failure_id
        return [one for key, one in reversed(self.failures.items()) if key != current]

    def hear_state(self, state: TaskState) -> None:
        known = self.state
        robot = self.failure.said.robot_id if self.failure else None
        if known is None or state.robot_id == robot or state.robot_id == known.robot_id:
            if known and (known.robot_id, known.episode_id) != (state.robot_id, state.episode_id):
                self.narration = ""
            self.state = state
            self._state_at = time.monotonic()

    def hear_narration(self, robot_id: str, episode_id: str, text: str) -> None:
        if self.state and (self.state.robot_id, self.state.episode_id) == (robot_id, episode_id):
            self.narration = text

    def hear_failure(self, said: Explanation) -> None:
        self.failures[said.failure_id] = Failure(said, time.strftime("%H:%M:%S"))
        if len(self.failures) > MAX_FAILURES:
            del self.failures[next(iter(self.failures))]

    def hear_choice(self, robot_id: str, episode_id: str, step: int, choice: Choice) -> None:
        if self.chooser != (robot_id, episode_id):
            self.chooser = robot_id, episode_id
            self.choices = {}
        self.choices[step] = choice
        if len(self.choices) > MAX_STEPS:
            del self.choices[min(self.choices)]

    def hear_explainer(self, name: str, complaint: tuple[str, str] | None) -> None:
        """Note a sign of life from an explainer. A `complaint` is as `liveness` returns it."""
        self._explainers[name] = time.monotonic(), complaint

    def hear_pause(self, paused: bool) -> None:
        self.paused = paused
        self._state_at = time.monotonic()

    def liveness(self) -> tuple[str, str]:
        """One of live, paused, waiting and silent, and words for it."""
        now = time.monotonic()
        times = [at for at, _ in self._explainers.values()]
        if not (times or self.state):
            return "waiting", "Waiting for the robot"
        if self.paused:
            return "paused", "Paused"
        age = now - (self._state_at if self.state else max(times))
        if age > self.timeout:
            return "silent", f"The robot has been silent for {age:.0f} s"
        age = now - min(times, default=now)
        if age > self.timeout:
            return "silent", f"The robot's explainer has been silent for {age:.0f} s"
        return next((said for _, said in self._explainers.values() if said), ("live", "Live"))

    def steps(self) -> list[tuple[str, str]]:
        """Each action's label and status."""
        actions = self.state.actions if self.state else ()
        return [(self._label(action), action.status.name.lower()) for action in actions]

    def failed_action_alone(self, said: Explanation) -> str:
        """The action-based sentence, once the state that it rests on has come."""
        state = self.state
        action = self.task and self.task.actions.get(said.failed_action)
        if not (self.task and state and action and state.episode_id == said.episode_id):
            return ""
        failed = any(one.status == Status.FAILED for one in state.actions)
        return sentence(say_of_state(action.failed, self.task.words, state)) if failed else ""

    def _label(self, action: ActionState) -> str:
        known = self.task and self.task.actions.get(action.name)
        if self.task and self.state and known and known.label:
            return say_of_state(known.label, self.task.words, self.state)
        return action.name.replace("_", " ")
