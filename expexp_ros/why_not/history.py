"""The latest choices of each robot."""

from collections import OrderedDict, deque
from threading import Lock

from expexp_ros.errors import ExpexpError, UnknownNameError
from expexp_ros.why_not.step import AgentStep

MAX_ROBOTS = 64
MAX_STEPS = 500
"""For each robot."""


class History:
    """Keeps the choices that can be asked about.

    It is bounded and thread-safe. The robot that has been silent longest is forgotten first.
    """

    def __init__(self) -> None:
        self._lock = Lock()
        self._robots: OrderedDict[str, deque[AgentStep]] = OrderedDict()

    def __len__(self) -> int:
        with self._lock:
            return sum(map(len, self._robots.values()))

    def add(self, step: AgentStep) -> None:
        with self._lock:
            self._robots.setdefault(step.robot_id, deque(maxlen=MAX_STEPS)).append(step)
            self._robots.move_to_end(step.robot_id)
            if len(self._robots) > MAX_ROBOTS:
                self._robots.popitem(last=False)

    def clear(self, robot_id: str | None = None) -> None:
        with self._lock:
            if robot_id is None:
                self._robots.clear()
            else:
                self._robots.pop(robot_id, None)

    def find(self, robot_id: str, episode_id: str, step: int | None) -> AgentStep:
        """Look up a choice. What is left out means the latest: robot heard from, episode, step."""
        with self._lock:
            if not self._robots:
                raise ExpexpError("The agent has made no choice yet, so there is none to explain.")
            if robot_id and robot_id not in self._robots:
                raise UnknownNameError("robot", robot_id, self._robots)
            robots = [robot_id] if robot_id else list(reversed(self._robots))
            searched = robots if episode_id else robots[:1]
            newest_first = [one for robot in searched for one in reversed(self._robots[robot])]
        latest = next((one for one in newest_first if episode_id in ("", one.episode_id)), None)
        if latest is None:
            episodes = dict.fromkeys(one.episode_id for one in newest_first)
            raise UnknownNameError("episode", episode_id, list(episodes)[:10])
        robot_id = latest.robot_id
        episode_id = latest.episode_id
        steps = {
            one.step: one
            for one in reversed(newest_first)
            if one.episode_id == episode_id and one.robot_id == robot_id
        }
        if step is not None and step not in steps:
            raise ExpexpError(
                f"Step {step} of episode {episode_id!r} is not in the history, "
                f"which runs from step {min(steps)} to {max(steps)}."
            )
        return steps[max(steps) if step is None else step]
