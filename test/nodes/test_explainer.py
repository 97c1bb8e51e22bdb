"""The failure explainer, as a real process, under the faults of a fleet."""

from dataclasses import replace
from math import inf, nan

import pytest

pytest.importorskip("rclpy")

from diagnostic_msgs.msg import DiagnosticStatus
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from rclpy.qos import qos_profile_sensor_data

from expexp_ros import msg
from expexp_ros.house.plan import load_house
from expexp_ros.nodes.support.conversions import task_state_to_ros
from expexp_ros.sim.episode import Episode
from expexp_ros.task.state import Status


@pytest.fixture(scope="module")
def states():
    """The seconds before a real failure, ending with it."""
    with Episode(load_house(), "too_far", "cup", seed=1) as episode:
        run = [tick.state for tick in episode.run()]
    end = next(i for i, s in enumerate(run) if Status.FAILED in [a.status for a in s.actions])
    return run[end - 40 : end + 1]


@pytest.fixture(scope="module")
def explainer(shared_client):
    process = shared_client.start_node("failure_explainer", input_timeout=1.0)
    status = shared_client.health("failure_explainer", lambda status: True)
    assert status.message == f"Waiting for {shared_client.namespace}/task_state"
    yield shared_client
    process.interrupt()


@pytest.fixture
def exchange(explainer):
    """Send states or messages, and get the explanations up to the expected number."""
    node, heard = explainer.node, []
    publisher = explainer.publisher(msg.TaskState, "task_state")
    reader = node.create_subscription(
        msg.FailureExplanation, "failure_explanation", heard.append, 2000
    )
    explainer.spin_for(0.5)

    def send(items, expected):
        for item in items:
            publisher.publish(item if isinstance(item, msg.TaskState) else task_state_to_ros(item))
        explainer.until(lambda: len(heard) >= expected, f"{expected} explanations")
        return heard

    yield send
    node.destroy_publisher(publisher)
    node.destroy_subscription(reader)


def as_robot(states, robot, episode="1", shift=0.0):
    return [replace(s, robot_id=robot, episode_id=episode, stamp=s.stamp + shift) for s in states]


def test_dropped_repeated_and_late_states_give_one_explanation(exchange, states):
    run = as_robot(states, "shaky")
    retry = [replace(a, attempt=a.attempt + 1) for a in run[-1].actions]
    again = replace(run[-1], stamp=run[-1].stamp + 1, actions=tuple(retry))
    first, second = exchange([*run[:-1:2], *run[-6:], *run[-3:], again], 2)
    assert first.cause == "too_far"
    assert second.failure_id != first.failure_id


def test_a_looped_log_is_explained_each_time_round(exchange, states):
    first, second = exchange(2 * as_robot(states, "looped"), 2)
    assert first == second


def test_malformed_states_do_not_stop_it(explainer, exchange, states):
    failed = task_state_to_ros(replace(states[-1], robot_id="odd", pose=(nan, inf, nan)))
    bad = [
        msg.TaskState(),
        msg.TaskState(actions=[msg.ActionState(name="move", status=9)]),
        msg.TaskState(entities=[msg.Entity()] * 1000),
        msg.TaskState(robot_id="x" * 10_000),
        msg.TaskState(robot_id="new", actions=[msg.ActionState(name="juggle", status=3)]),
        failed,
    ]
    heard = exchange([*bad, *as_robot(states, "sound")], 3)
    assert [said.cause for said in heard] == ["unknown", "unknown", "too_far"]
    status = explainer.health("failure_explainer", lambda s: s.level == DiagnosticStatus.STALE)
    assert "silent" in status.message
    assert {pair.key: pair.value for pair in status.values}["rejected"] == "3"


def test_the_style_changes_while_it_runs(explainer, exchange, states):
    def set_style(style):
        parameters = [Parameter("style", value=style).to_parameter_msg()]
        return explainer.call(
            SetParameters, "failure_explainer/set_parameters", parameters=parameters
        ).results[0]

    assert "Valid: action, context, history" in set_style("poem").reason
    assert set_style("action").successful
    assert exchange(as_robot(states, "terse"), 1)[0].text == "I could not grasp the cup."
    assert set_style("context").successful


def test_a_best_effort_publisher_is_heard(explainer, states):
    heard = explainer.listen(msg.FailureExplanation, "failure_explanation")
    publisher = explainer.publisher(msg.TaskState, "task_state", qos_profile_sensor_data)
    explainer.spin_for(0.5)
    for state in as_robot(states + states[-1:] * 5, "lossy"):
        publisher.publish(task_state_to_ros(state))
        explainer.spin_for(0.01)
    explainer.until(lambda: heard)
    assert [said.cause for said in heard] == ["too_far"]
