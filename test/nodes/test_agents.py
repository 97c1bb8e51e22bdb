"""The agent runner and the why-not node as real processes."""

import pytest

pytest.importorskip("rclpy")

from std_srvs.srv import SetBool, Trigger

from expexp_ros.msg import AgentStep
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
