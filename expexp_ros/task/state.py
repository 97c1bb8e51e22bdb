"""What a robot knows about its task at one moment. SI units, in the map frame."""

from dataclasses import dataclass, field
from enum import IntEnum

type Vector = tuple[float, float, float]


class Status(IntEnum):
    """How far an action has got."""

    IDLE = 0
    ACTIVE = 1
    SUCCEEDED = 2
    FAILED = 3


@dataclass(frozen=True, slots=True)
class ActionState:
    """An action's status. `attempt` counts how often it has started in this episode."""

    name: str
    status: Status = Status.IDLE
    attempt: int = 0


@dataclass(frozen=True, slots=True)
class Entity:
    """A thing that the robot sees or remembers, as an upright box around `position`.

    `visible` is the share of it, from 0 to 1, that the robot saw when it last looked there.
    `detected` is false for a thing that it only remembers or has not confirmed. A thing that it
    sees but cannot name has an empty `name`.
    """

    name: str
    position: Vector
    size: Vector
    yaw: float = 0.0
    visible: float = 1.0
    detected: bool = True


@dataclass(frozen=True, slots=True)
class TaskState:
    """One report from the robot.

    `pose` is x, y and yaw. Velocities are forward (m/s) and turning (rad/s). `goal` names the
    place that the robot is now heading for or working at, and `goal_position` is the spot there
    that it cares about. A NaN or absent signal is one that the robot does not know.
    """

    stamp: float
    robot_id: str = ""
    episode_id: str = ""
    desired_object: str = ""
    goal: str = ""
    goal_position: Vector = (0.0, 0.0, 0.0)
    pose: Vector = (0.0, 0.0, 0.0)
    velocity: tuple[float, float] = (0.0, 0.0)
    commanded_velocity: tuple[float, float] = (0.0, 0.0)
    entities: tuple[Entity, ...] = ()
    actions: tuple[ActionState, ...] = ()
    signals: dict[str, float] = field(default_factory=dict)
