import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

pytest.importorskip("rclpy")

from rclpy.serialization import deserialize_message, serialize_message

from expexp_ros.nodes.support.conversions import task_state_to_ros
from expexp_ros.nodes.support.interfaces import import_interface
from expexp_ros.sources.messages import task_state_from_ros
from expexp_ros.task.state import ActionState, Entity, Status, TaskState

NUMBERS = st.integers(-9, 9) | st.floats(-9, 9) | st.floats(-9, 9, width=32).map(np.float32)
NAMES = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=8)
VECTORS, PAIRS = st.tuples(NUMBERS, NUMBERS, NUMBERS), st.tuples(NUMBERS, NUMBERS)
STATES = st.builds(
    TaskState,
    stamp=st.integers(0, 10**6).map(lambda quarters: quarters / 4),
    robot_id=NAMES,
    goal_position=VECTORS,
    velocity=PAIRS,
    commanded_velocity=PAIRS,
    entities=st.lists(st.builds(Entity, NAMES, VECTORS, VECTORS, NUMBERS), max_size=3).map(tuple),
    actions=st.lists(st.builds(ActionState, NAMES, st.sampled_from(Status)), max_size=3).map(tuple),
    signals=st.dictionaries(NAMES, NUMBERS, max_size=3),
)


def over_the_wire(state):
    message = task_state_to_ros(state)
    return task_state_from_ros(deserialize_message(serialize_message(message), type(message)))


@settings(max_examples=50)
@given(STATES)
def test_a_state_with_numbers_of_any_type_arrives_as_it_was_sent(state):
    assert over_the_wire(state) == state


@given(st.floats(-3.1, 3.1))
def test_the_heading_survives_as_a_quaternion(yaw):
    assert over_the_wire(TaskState(0, pose=(1, 2, yaw))).pose == pytest.approx(
        (1, 2, yaw), abs=1e-9
    )


@pytest.mark.parametrize("name", ["this/msg/Zen", "os/action/system", "std_msgs/msg/Nope", "../x"])
def test_a_made_up_type_imports_nothing(name, capsys):
    assert import_interface(name) is None
    assert capsys.readouterr().out == ""
