"""One explainer, left running for many robots."""

import time
from dataclasses import replace

import psutil
import pytest

pytest.importorskip("rclpy")

from expexp_ros import msg
from expexp_ros.agents.runner import Runner
from expexp_ros.nodes.support import qos
from expexp_ros.nodes.support.conversions import agent_step_to_ros, stamp_to_ros, task_state_to_ros
from expexp_ros.sim.collection import run_episode
from expexp_ros.srv import ExplainWhyNot
from expexp_ros.task.dataset import Conditions
from expexp_ros.task.state import ActionState, Status, TaskState

ROBOTS = [f"robot{number}" for number in range(50)]
CAUSES = "too_far", "place_occupied", "too_wide"


@pytest.fixture
def fleet(client):
    explainer = client.start_node("failure_explainer")
    heard = client.listen_late(msg.FailureExplanation, "failure_explanation")
    yield explainer, client.publisher(msg.TaskState, "task_state"), heard
    explainer.interrupt()


def test_fifty_robots_at_ten_hertz_get_their_thousand_explanations_amid_questions(client, fleet):
    (_, publisher, heard), answers, asked = fleet, [], []
    client.start_node("why_not")
    steps = client.publisher(msg.AgentStep, "agent_step", qos.HISTORY)
    steps.publish(agent_step_to_ros(Runner("house").step(), 0.0))
    client.until(lambda: client.call(ExplainWhyNot, "explain_why_not", actions=["north"]).success)
    # Each episode is its last second, in which the failed state comes twice.
    windows = [run_episode(Conditions(()), cause, 1).window[-9:] for cause in CAUSES]
    episodes = [[task_state_to_ros(state) for state in (*w, w[-1])] for w in windows]

    def keep_asking(until):
        answers.extend(question.result() for question in asked if question.done())
        asked[:] = [question for question in asked if not question.done()]
        while len(asked) < 5:
            asked.append(client.call_async(ExplainWhyNot, "explain_why_not", actions=["north"]))
        return time.monotonic() >= until

    start, expected = time.monotonic(), []
    for tick in range(200):
        for number, robot in enumerate(ROBOTS):
            message = episodes[kind := (number + tick // 10) % len(CAUSES)][tick % 10]
            message.robot_id, message.episode_id = robot, str(tick // 10)
            message.header.stamp = stamp_to_ros(tick / 10)
            publisher.publish(message)
            expected += [(robot, message.episode_id, CAUSES[kind])] * (tick % 10 == 0)
        client.until(lambda tick=tick: keep_asking(start + (tick + 1) / 10))
    client.until(lambda: len(heard) >= 1000, "1,000 explanations")
    client.spin_for(0.5)
    assert [(said.robot_id, said.episode_id, said.cause) for said in heard] == expected
    assert len(answers) >= 100
    assert all(answer.success for answer in answers)


def test_memory_is_flat_over_a_hundred_thousand_episodes(client, fleet):
    explainer, publisher, heard = fleet
    state = TaskState(0.0, desired_object="cup", actions=(ActionState("move", Status.ACTIVE, 1),))
    failed = replace(state, actions=(ActionState("move", Status.FAILED, 1),))
    fine, failing, memory = task_state_to_ros(state), task_state_to_ros(failed), []
    for episode in range(100_000):
        for message in (fine, failing) if episode % 20 == 19 else (fine,):
            message.robot_id, message.episode_id = ROBOTS[episode % 50], str(episode)
            message.header.stamp.sec = episode // 50
            publisher.publish(message)
        if episode % 1000 == 999:
            client.until(lambda episode=episode: len(heard) > episode // 20, "the explainer")
            memory.append(psutil.Process(explainer.popen.pid).memory_info().rss)
    assert len(heard) == 5000
    # By half-way, the history that late joiners get is full. A leak of 40 bytes would show.
    assert memory[-1] - memory[50] < 2_000_000
