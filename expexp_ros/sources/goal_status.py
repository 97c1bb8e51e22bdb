"""An action's status messages, which repeat finished goals, as changes of status."""

from dataclasses import replace
from typing import Any

from expexp_ros.sources.messages import stamp_from_ros
from expexp_ros.task.events import Goal, GoalStatus

STATUS_SUFFIX = "/_action/status"
GOAL_STATUSES: dict[int, GoalStatus] = {4: "succeeded", 5: "canceled", 6: "aborted"}
MATCHING_SECONDS = 2.0
"""A first status message that comes later than this after subscribing is a new one."""


class GoalWatch:
    """Follows one action. A goal that is over at first sight counts if sent after `started`."""

    def __init__(self, action: str, action_type: str, started: float, subscribed: float) -> None:
        self._action = action
        self._type = action_type
        self._started = started
        self._subscribed = subscribed
        self._goals: dict[str, Goal] = {}
        self._first = True

    def read(self, time: float, message: Any) -> list[Goal]:
        fresh = not self._first or time - self._subscribed > MATCHING_SECONDS
        goals = {}
        changes = []
        for entry in message.status_list:
            goal_id = bytes(entry.goal_info.goal_id.uuid).hex()
            status = GOAL_STATUSES.get(entry.status, "active")
            goal = self._goals.pop(goal_id, None)
            if goal is None or goal.status != status:
                sent = stamp_from_ros(entry.goal_info.stamp)
                offset = sent - time if fresh and status == "active" else None
                goal = Goal(time, self._action, self._type, goal_id, status, offset)
                if not self._first or status == "active" or self._started <= sent < time + 60:
                    changes.append(goal)
            goals[goal_id] = goal
        forgotten = self.lose_goals(time)  # By a server that has been restarted.
        self._goals = goals
        self._first = False
        # Starts come first: a goal that replaces another may share a message with its abort.
        return forgotten + sorted(changes, key=lambda goal: goal.status != "active")

    def lose_goals(self, time: float) -> list[Goal]:
        """End the running goals of a server that has gone."""
        running = [goal for goal in self._goals.values() if goal.status == "active"]
        lost = [replace(goal, time=time, status="lost") for goal in running]
        self._goals.update((goal.goal_id, goal) for goal in lost)
        return lost
