"""Every robot gets its own explanation from a running monitor, and none is lost."""

import os
import signal
import sys
from importlib import import_module
from pathlib import Path

import pytest

pytest.importorskip("rclpy")

from action_msgs.msg import GoalStatus
from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.action import ActionClient
from std_msgs.msg import Float64

from expexp_ros.msg import FailureExplanation, TaskState
from expexp_ros.nodes.support.conversions import task_state_to_ros
from expexp_ros.sim.collection import run_episode
from expexp_ros.task.dataset import Conditions
from test.nodes.servers import Action, LightServer, take, wait_for_watchers, watch

HERE = Path(__file__).parent


def test_each_robot_of_a_fleet_is_told_its_own_failure_once(client, typed):
    """Past 256 actions. Each robot's next goal comes at once, and Ctrl-C right after the last."""
    steps = {
        "tug": ("FollowPath", 105, "no_progress"),
        "cart": ("ComputePathToPose", 208, "no_path"),
    }
    tasks = {robot: Action(client, "NavigateToPose", f"{robot}/navigate") for robot in steps}
    parts = {robot: Action(client, steps[robot][0], f"{robot}/step") for robot in steps}
    crowd = [LightServer(client, f"robot{number}/follow") for number in range(300)]
    names = [f"{robot}/{action}" for robot in steps for action in ("navigate", "step")]
    monitor = client.command("monitor", env=typed)
    heard = client.listen_late(FailureExplanation, "failure_explanation")
    client.until(lambda: all(server.is_watched for server in crowd), "300 subscriptions")
    wait_for_watchers(client, names, 1)

    for action in *tasks.values(), *parts.values():
        action.start()
    for robot, part in parts.items():
        part.end("abort", steps[robot][1])
    for task in tasks.values():
        task.end("abort")
        task.start()
    for status in GoalStatus.STATUS_EXECUTING, GoalStatus.STATUS_ABORTED:
        for server in crowd:
            server.publish(status)
    expected = [(robot, step[2]) for robot, step in steps.items()]
    expected += [(f"robot{number}", "no_progress") for number in range(300)]
    client.until(lambda: len(heard) >= len(expected), "every robot's explanation")

    tasks["tug"].end("abort", 206)
    os.killpg(monitor.popen.pid, signal.SIGINT)
    client.until(lambda: monitor.popen.poll() == 0, "the monitor to stop")
    client.spin_for(0.2)
    told = sorted((said.robot_id, said.cause) for said in heard)
    assert told == sorted([*expected, ("tug", "goal_occupied")])


def test_a_killed_stack_and_a_departed_signal_are_not_taken_for_a_healthy_robot(client, typed):
    model = HERE.parent / "stored" / "version_1" / "failure_model"
    client.command("monitor", "--model", model, env=typed)
    heard = client.listen_late(FailureExplanation, "failure_explanation")
    ActionClient(client.node, import_module("expexp_test_msgs.action").FollowPath, "no/server")
    topics = "/hoist/speed", "/hoist/current", "/battery/voltage"
    signals = [client.publisher(Float64, topic) for topic in topics]
    timer = client.node.create_timer(0.2, lambda: [each.publish(Float64()) for each in signals])
    client.health("monitor", lambda status: status.level == DiagnosticStatus.OK)
    client.node.destroy_timer(timer)
    client.node.destroy_publisher(signals[2])
    status = client.health("monitor", lambda status: status.level == DiagnosticStatus.STALE)
    assert status.message == "The robot is silent: nothing comes on /battery/voltage"

    lease = {"FASTRTPS_DEFAULT_PROFILES_FILE": str(HERE / "short_lease.xml")}
    robot = f"{client.namespace}/tug"
    stack = client.run(sys.executable, HERE / "robot_process.py", robot, env=typed | lease)
    wait_for_watchers(client, ["tug/navigate_to_pose", "tug/follow_path"], 1)
    client.spin_for(1.0)
    stack.kill()
    said = take(client, heard)
    assert (said.robot_id, said.cause) == ("tug", "server_gone")
    assert "because my navigation software stopped" in said.text
    client.health("monitor", lambda status: status.message.startswith("tug is silent"))
    assert heard == []


def test_a_task_state_and_an_abort_give_one_explanation_with_the_evidence_of_both(client, typed):
    arm = Action(client, "MoveGroup", "move_action")
    monitor, heard = watch(client, typed, actions=["move_action"])
    states = client.publisher(TaskState, "task_state")
    *before, failed = run_episode(Conditions(()), "too_far", 1).window
    arm.start()
    for state in before:
        states.publish(task_state_to_ros(state))
    arm.end("abort", -31)
    states.publish(task_state_to_ros(failed))
    said = take(client, heard)
    assert (said.robot_id, said.failed_action, said.cause) == ("fetch", "grasp", "too_far")
    assert "m away" in said.evidence[0]
    assert f"{client.namespace}/move_action ended with error code -31." in said.evidence
    monitor.interrupt()
    client.spin_for(0.2)
    assert heard == []
