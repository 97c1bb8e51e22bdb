"""Play a Gymnasium agent and publish its choices."""

from expexp_ros.agents.runner import Runner
from expexp_ros.nodes.conversions import agent_step_to_ros
from expexp_ros.nodes.player import SEEDS, PlayerNode, declare_agent


class AgentRunnerNode(PlayerNode):
    """A step counts as one simulated second."""

    def __init__(self) -> None:
        super().__init__("agent_runner", "agent", tick=1.0)
        self.status.simulator, model = declare_agent(self)
        self._runner = Runner(self.status.simulator, self.robot_id, self.seed, model)
        self._announce(self.status.RUNNING)

    def next_episode(self) -> None:
        self._runner.reset((self._runner.seed + 1) % SEEDS)
        self._announce(self.status.RUNNING)

    def advance(self) -> bool:
        if self._runner.done:
            return False
        self.agent_steps.publish(agent_step_to_ros(self._runner.step(), self.now()))
        if self._runner.done:
            self._announce(self.status.ENDED)
        return True

    def _announce(self, outcome: int) -> None:
        self.announce(
            outcome, self.now(), episode_id=self._runner.episode_id, seed=self._runner.seed
        )
