"""Numbers that follow from a task state. NaN means that the robot does not know."""

from collections.abc import Callable
from math import atan2, cos, hypot, isfinite, nan, sin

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
    dx, dy = point[0] - origin[0], point[1] - origin[1]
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


def _nearest_gap(state: TaskState, desired: Entity) -> float:
    others = (e for e in usable_entities(state) if e.detected and e is not desired)
    return min((max(gap(desired, other), 0.0) for other in others), default=nan)


_OF_ROBOT: dict[str, Callable[[TaskState], float]] = {
    "goal_distance": lambda state: distance(state.pose, state.goal_position),
    "linear_velocity": lambda state: state.velocity[0],
    "angular_velocity": lambda state: state.velocity[1],
    "commanded_linear_velocity": lambda state: state.commanded_velocity[0],
    "commanded_angular_velocity": lambda state: state.commanded_velocity[1],
}
_OF_OBJECT: dict[str, Callable[[TaskState, Entity], float]] = {
    "object_distance": lambda state, desired: distance(state.pose, desired.position),
    "object_present": lambda _, desired: float(desired.detected),
    "object_visible": lambda _, desired: desired.visible,
    "object_width": lambda _, desired: min(desired.size[:2]),
    "nearest_object_gap": _nearest_gap,
}


def signal_values(names: tuple[str, ...], state: TaskState) -> list[float]:
    """Each named signal: the robot's own if it sends one, and otherwise the derived one."""
    desired = find_desired(state)

    def read(name: str) -> float:
        if name in state.signals:
            return state.signals[name]
        if name in _OF_ROBOT:
            return _OF_ROBOT[name](state)
        return _OF_OBJECT[name](state, desired) if desired and name in _OF_OBJECT else nan

    return [value if abs(value) < MAX_MAGNITUDE else nan for value in map(read, names)]


def action_statuses(task: Task, state: TaskState) -> tuple[Status, ...]:
    """The status of each of the task's actions, in the task file's order."""
    statuses = {action.name: action.status for action in state.actions}
    return tuple(statuses.get(name, Status.IDLE) for name in task.actions)


def feature_vector(task: Task, state: TaskState) -> dict[str, float]:
    """The signals, then each action's status: 0 active, 1 done, -1 failed, NaN not started."""
    features = dict(zip(task.signals, signal_values(task.signals, state), strict=True))
    for name, status in zip(task.actions, action_statuses(task, state), strict=True):
        features[f"{name}_status"] = STATUS_VALUES.get(status, nan)
    return features
