"""Between the library's records and ROS messages.

rclpy silently garbles a number of the wrong type, so every field is cast here. What bags need
as well, such as `task_state_from_ros`, is in `sources.messages`.
"""

from array import array
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, Pose, Quaternion, Twist, Vector3
from nav_msgs.msg import Odometry
from sensor_msgs.msg import JointState
from std_msgs.msg import Header
from transforms3d.euler import euler2quat

import expexp_ros.msg as msg
import expexp_ros.srv as srv
from expexp_ros.sources.messages import point_from_ros, stamp_from_ros
from expexp_ros.task.explanation import Candidate, Explanation, Recovery
from expexp_ros.task.state import Entity, TaskState
from expexp_ros.why_not.answer import Answer, HeatMap, Path
from expexp_ros.why_not.step import AgentStep


def stamp_to_ros(seconds: float) -> Time:
    sec, nanosec = divmod(round(seconds * 1e9), 10**9)
    return Time(sec=sec, nanosec=nanosec)


def header_to_ros(seconds: float, frame: str = "map") -> Header:
    return Header(stamp=stamp_to_ros(seconds), frame_id=frame)


def point_to_ros(point: Sequence[float]) -> Point:
    """From x and y, and z if there is one."""
    x, y, z = (*point, 0.0)[:3]
    return Point(x=float(x), y=float(y), z=float(z))


def pose_to_ros(pose: Sequence[float]) -> Pose:
    """From x, y and yaw."""
    w, x, y, z = map(float, euler2quat(0.0, 0.0, pose[2]))
    return Pose(position=point_to_ros(pose[:2]), orientation=Quaternion(x=x, y=y, z=z, w=w))


def twist_to_ros(velocity: Sequence[float]) -> Twist:
    """From the forward and the turning speed."""
    return Twist(linear=Vector3(x=float(velocity[0])), angular=Vector3(z=float(velocity[1])))


def odometry_to_ros(stamp: float, pose: Sequence[float], velocity: Sequence[float]) -> Odometry:
    message = Odometry(header=header_to_ros(stamp, "odom"), child_frame_id="base_link")
    message.pose.pose = pose_to_ros(pose)
    message.twist.twist = twist_to_ros(velocity)
    return message


def joints_to_ros(
    stamp: float, names: Sequence[str], positions: Iterable[float], velocities: Iterable[float]
) -> JointState:
    return JointState(
        header=header_to_ros(stamp, ""),
        name=list(names),
        position=_floats(positions),
        velocity=_floats(velocities),
    )


def values_to_ros(values: Mapping[str, float]) -> list[msg.NamedValue]:
    return [msg.NamedValue(name=name, value=float(value)) for name, value in values.items()]


def entity_to_ros(entity: Entity) -> msg.Entity:
    x, y, z = map(float, entity.size)
    return msg.Entity(
        name=entity.name,
        position=point_to_ros(entity.position),
        size=Vector3(x=x, y=y, z=z),
        yaw=float(entity.yaw),
        visible=float(entity.visible),
        detected=bool(entity.detected),
    )


def task_state_to_ros(state: TaskState) -> msg.TaskState:
    return msg.TaskState(
        header=header_to_ros(state.stamp),
        robot_id=state.robot_id,
        episode_id=state.episode_id,
        desired_object=state.desired_object,
        goal=state.goal,
        goal_position=point_to_ros(state.goal_position),
        pose=pose_to_ros(state.pose),
        velocity=twist_to_ros(state.velocity),
        commanded_velocity=twist_to_ros(state.commanded_velocity),
        entities=[entity_to_ros(entity) for entity in state.entities],
        actions=[
            msg.ActionState(
                name=action.name, status=int(action.status), attempt=int(action.attempt)
            )
            for action in state.actions
        ],
        signals=values_to_ros(state.signals),
    )


def explanation_to_ros(explanation: Explanation) -> msg.FailureExplanation:
    return msg.FailureExplanation(
        header=header_to_ros(explanation.stamp, explanation.frame),
        robot_id=explanation.robot_id,
        episode_id=explanation.episode_id,
        failure_id=explanation.failure_id,
        text=explanation.text,
        failed_action=explanation.failed_action,
        cause=explanation.cause,
        second_cause=explanation.second_cause,
        culprit=explanation.culprit,
        position=[point_to_ros(explanation.position)] if explanation.position else [],
        recovery=explanation.recovery.text,
        recovery_verb=explanation.recovery.verb,
        recovery_target=explanation.recovery.target,
        confidence=float(explanation.confidence),
        candidates=[
            msg.Candidate(cause=candidate.cause, probability=float(candidate.probability))
            for candidate in explanation.candidates
        ],
        evidence=list(explanation.evidence),
        source=explanation.source,
    )


def explanation_from_ros(message: msg.FailureExplanation) -> Explanation:
    return Explanation(
        stamp=stamp_from_ros(message.header.stamp),
        robot_id=message.robot_id,
        episode_id=message.episode_id,
        failure_id=message.failure_id,
        failed_action=message.failed_action,
        text=message.text,
        cause=message.cause,
        second_cause=message.second_cause,
        culprit=message.culprit,
        recovery=Recovery(message.recovery, message.recovery_verb, message.recovery_target),
        confidence=message.confidence,
        candidates=tuple(Candidate(other.cause, other.probability) for other in message.candidates),
        evidence=tuple(message.evidence),
        source=message.source,
        position=next(((point.x, point.y) for point in message.position), None),
        frame=message.header.frame_id,
    )


def agent_step_to_ros(step: AgentStep, stamp: float) -> msg.AgentStep:
    return msg.AgentStep(
        header=header_to_ros(stamp),
        robot_id=step.robot_id,
        episode_id=step.episode_id,
        step=int(step.step),
        policy_id=step.policy_id,
        observation=_floats(step.observation),
        action=step.action,
        valid_actions=list(step.valid_actions),
        state=step.state,
    )


def agent_step_from_ros(message: msg.AgentStep) -> AgentStep:
    return AgentStep(
        robot_id=message.robot_id,
        episode_id=message.episode_id,
        step=message.step,
        policy_id=message.policy_id,
        observation=np.array(message.observation, dtype=np.float32),
        action=message.action,
        valid_actions=tuple(message.valid_actions),
        state=message.state,
    )


def path_to_ros(path: Path) -> msg.WhyNotPath:
    return msg.WhyNotPath(
        actions=list(path.actions),
        points=[point_to_ros(point) for point in path.points],
        value=float(path.value),
        values=_floats(path.values),
        influences=_floats(path.influences),
    )


def answer_to_ros(answer: Answer) -> srv.ExplainWhyNot.Response:
    return srv.ExplainWhyNot.Response(
        success=True,
        text=answer.text,
        verdict=answer.verdict,
        cause=answer.cause,
        basis=answer.basis,
        mode=answer.mode,
        robot_id=answer.robot_id,
        episode_id=answer.episode_id,
        step=int(answer.step),
        sources=list(answer.sources),
        agent_path=path_to_ros(answer.agent_path),
        user_path=path_to_ros(answer.user_path),
        heat_maps=[
            msg.HeatMap(
                name=heat_map.name,
                points=[point_to_ros(point) for point in heat_map.points],
                values=_floats(heat_map.values),
            )
            for heat_map in answer.heat_maps
        ],
    )


def answer_from_ros(response: srv.ExplainWhyNot.Response) -> Answer:
    def points(message: Any) -> tuple[tuple[float, float], ...]:
        return tuple(point_from_ros(point)[:2] for point in message.points)

    mine, yours = (
        Path((*m.actions,), points(m), m.value, (*m.values,), (*m.influences,))
        for m in (response.agent_path, response.user_path)
    )
    return Answer(
        text=response.text,
        verdict=response.verdict,
        cause=response.cause,
        basis=response.basis,
        mode=response.mode,
        sources=tuple(response.sources),
        agent_path=mine,
        user_path=yours,
        heat_maps=tuple(HeatMap(m.name, points(m), (*m.values,)) for m in response.heat_maps),
        robot_id=response.robot_id,
        episode_id=response.episode_id,
        step=response.step,
    )


def agent_view_to_ros(picture: np.ndarray, extent: Iterable[float], **about: Any) -> msg.AgentView:
    height, width, _ = picture.shape
    rgb = array("B", picture.tobytes())
    return msg.AgentView(**about, height=height, width=width, rgb=rgb, extent=_floats(extent))


def plain_from_ros(value: Any) -> Any:
    """Any message as dictionaries and lists, ready for JSON."""
    if hasattr(value, "get_fields_and_field_types"):
        fields = value.get_fields_and_field_types()
        return {name: plain_from_ros(getattr(value, name)) for name in fields}
    return [*map(plain_from_ros, value)] if isinstance(value, list | array) else value


def _floats(values: Iterable[float]) -> list[float]:
    return np.asarray(values, dtype=float).tolist()
