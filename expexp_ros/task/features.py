"""Numbers that follow from a task state. NaN means that the robot does not know."""

from collections.abc import Sequence
from math import atan2, cos, hypot, inf, isfinite, nan, sin

import numpy as np
from numpy.typing import NDArray

from expexp_ros.task.spec import Task
from expexp_ros.task.state import Entity, Status, TaskState, Vector

STATUS_VALUES = {Status.ACTIVE: 0.0, Status.SUCCEEDED: 1.0, Status.FAILED: -1.0}
MAX_MAGNITUDE = 1e30


def distance(a: Vector, b: Vector) -> float:
    """Metres between two points, seen from above."""
    return hypot(a[0] - b[0], a[1] - b[1])


def bearing(origin: Vector, point: Vector) -> float:
    """The direction from `origin` to `point`, in radians from east."""
    return atan2(point[1] - origin[1], point[0] - origin[0])


def offset(origin: Vector, heading: float, point: Vector) -> tuple[float, float]:
    """How far `point` lies ahead and to the left of someone at `origin` who faces `heading`."""
    dx = point[0] - origin[0]
    dy = point[1] - origin[1]
    return dx * cos(heading) + dy * sin(heading), dy * cos(heading) - dx * sin(heading)


def extent(entity: Entity, direction: float) -> float:
    """About how far an entity sticks out from its middle in a direction."""
    angle = direction - entity.yaw
    return hypot(entity.size[0] * cos(angle), entity.size[1] * sin(angle)) / 2


def gap(a: Entity, b: Entity) -> float:
    """About how much room there is between two entities, seen from above."""
    direction = bearing(a.position, b.position)
    return distance(a.position, b.position) - extent(a, direction) - extent(b, direction)


def usable_entities(state: TaskState) -> list[Entity]:
    """The entities whose geometry is made of real numbers."""
    return [e for e in state.entities if isfinite(sum(e.position) + sum(e.size) + e.yaw)]


def find_desired(state: TaskState) -> Entity | None:
    """The entity that the task is about: of several namesakes, a detected one, or the first."""
    named = (e for e in usable_entities(state) if e.name and e.name == state.desired_object)
    return max(named, key=lambda entity: entity.detected, default=None)


def _describe_object(state: TaskState) -> tuple[Vector, dict[str, float]]:
    """Where the desired object is, and the signals that follow from the entities alone."""
    desired = find_desired(state)
    if not desired:
        return (nan, nan, nan), {}
    nearest = inf
    own_width = max(map(abs, desired.size[:2]))
    for other in usable_entities(state):
        width = max(abs(other.size[0]), abs(other.size[1]))
        at_least = distance(other.position, desired.position) - (own_width + width) / 2
        if at_least < nearest and other.detected and other is not desired:
            nearest = min(nearest, gap(desired, other))
    return desired.position, {
        "object_present": float(desired.detected),
        "object_visible": desired.visible,
        "object_width": min(desired.size[:2]),
        "nearest_object_gap": max(nearest, 0.0),
    }


def signal_table(names: Sequence[str], states: Sequence[TaskState]) -> NDArray[np.float64]:
    """A row for each state. A signal is the robot's own if it sends one, or else derived."""
    values: list[float | None] = []
    subject = None
    for state in states:
        if subject != (state.desired_object, state.entities):
            subject = state.desired_object, state.entities
            position, of_object = _describe_object(state)
        known = {
            "goal_distance": distance(state.pose, state.goal_position),
            "object_distance": distance(state.pose, position),
            "linear_velocity": state.velocity[0],
            "angular_velocity": state.velocity[1],
            "commanded_linear_velocity": state.commanded_velocity[0],
            "commanded_angular_velocity": state.commanded_velocity[1],
            **of_object,
            **state.signals,
        }
        values += map(known.get, names)
    table = np.array(values, float).reshape(len(states), len(names))
    return np.where(np.abs(table) < MAX_MAGNITUDE, table, nan)


def action_statuses(task: Task, state: TaskState) -> tuple[Status, ...]:
    """The status of each of the task's actions, in the task file's order."""
    statuses = {action.name: action.status for action in state.actions}
    return tuple(statuses.get(name, Status.IDLE) for name in task.actions)


def feature_vector(task: Task, state: TaskState) -> dict[str, float]:
    """The signals, then each action's status: 0 active, 1 done, -1 failed, NaN not started."""
    features = dict(zip(task.signals, signal_table(task.signals, [state])[0].tolist(), strict=True))
    for name, status in zip(task.actions, action_statuses(task, state), strict=True):
        features[f"{name}_status"] = STATUS_VALUES.get(status, nan)
    return features
