"""The agent runner and the why-not node as real processes."""

import time

import pytest

pytest.importorskip("rclpy")

from std_srvs.srv import SetBool, Trigger

from expexp_ros.agents.runner import Runner
from expexp_ros.msg import AgentStep
from expexp_ros.nodes.support import qos
from expexp_ros.nodes.support.conversions import agent_step_to_ros
from expexp_ros.srv import ExplainWhyNot


@pytest.mark.parametrize("agent", ["minigrid", "crafter"])
def test_an_agent_can_be_paused_reset_stepped_and_asked(client, agent):
    steps = client.listen_late(AgentStep, "agent_step")
    demo = client.command("demo", "--agent", agent, "--no-viewer")
    client.until(lambda: steps)
    assert client.call(SetBool, "pause_agent", data=True).success
    episode = client.call(Trigger, "reset_agent").message
    for _ in range(2):
        assert client.call(Trigger, "step_agent").success
    client.spin_for(1.0)
    assert [step.step for step in steps if step.episode_id == episode] == [0, 1]

    other = next(action for action in steps[-1].valid_actions if action != steps[-1].action)
    answer = client.call(ExplainWhyNot, "explain_why_not", actions=[other])
    assert (answer.success, answer.episode_id, answer.step) == (True, episode, 1)
    assert answer.user_path.actions[0] == other
    demo.interrupt()


def test_the_lead_time_counts_from_when_the_awaited_node_subscribes(client):
    client.start_node("agent_runner", agent="minigrid", wait_for_node="client", lead_time=2.0)
    client.until(lambda: client.node.count_publishers("agent_step"), "the runner")
    client.spin_for(2.0)
    subscribed_at = time.monotonic()
    steps = client.listen_late(AgentStep, "agent_step")
    client.until(lambda: steps)
    assert time.monotonic() - subscribed_at >= 2.0


def test_time_that_jumps_back_clears_only_that_robots_choices(client):
    client.start_node("why_not", agent="minigrid")
    steps = client.publisher(AgentStep, "agent_step", qos.HISTORY)
    steady, looped = Runner("minigrid", "steady"), Runner("minigrid", "looped")
    for runner, stamp in (steady, 100.0), (looped, 100.0), (looped, 1.0):
        steps.publish(agent_step_to_ros(runner.step(), stamp))

    def ask(robot, step):
        fields = {"actions": ["left"], "robot_id": robot, "step": step}
        return client.call(ExplainWhyNot, "explain_why_not", **fields)

    client.until(lambda: ask("looped", 1).success)
    assert "not in the history" in ask("looped", 0).message
    assert ask("steady", 0).success
