"""The route policy, as the simulated robot uses it."""

from pathlib import Path
from typing import Self

from expexp_ros.agents.house.env import ACTIONS, observe
from expexp_ros.agents.runner import make_step
from expexp_ros.errors import ExpexpError
from expexp_ros.house.plan import DIRECTIONS, SAFE, WET_FLOOR, Cell, House
from expexp_ros.why_not.agent import Agent
from expexp_ros.why_not.episode import Replay
from expexp_ros.why_not.registry import load_agent
from expexp_ros.why_not.step import AgentStep


class Router:
    """Chooses the next cell to drive to. The same question always gets the same answer."""

    def __init__(self, agent: Agent) -> None:
        self._agent = agent

    @classmethod
    def load(cls, model: Path | None = None) -> Self:
        """Load the shipped route policy, or the one in `model`."""
        return cls(load_agent("house", model))

    def choose(
        self,
        house: House,
        cell: Cell,
        goal_cell: Cell,
        *,
        robot_id: str,
        episode_id: str,
        step: int,
    ) -> AgentStep:
        """Choose the move from `cell`, which may be any cell of the plan, even a wall."""
        observation = observe(house, cell, goal_cell)
        options = {"rows": house.rows, "cell": [*map(int, cell)], "goal": [*map(int, goal_cell)]}
        state = Replay(seed=0, options=options).model_dump_json()
        action = self._agent.act(observation[None])[0]
        return make_step(self._agent, observation, action, robot_id, episode_id, step, state)

    def plan(self, house: House, cell: Cell, goal_cell: Cell) -> list[Cell]:
        """List the cells of the policy's route from `cell` to `goal_cell`, both included."""
        route = [cell]
        while cell != goal_cell:
            action = self._agent.act(observe(house, cell, goal_cell)[None])[0]
            dx, dy = DIRECTIONS[ACTIONS[action]]
            cell = (cell[0] + dx, cell[1] + dy)
            if cell in route or house[cell] not in SAFE + WET_FLOOR:
                raise ExpexpError(f"The route policy finds no way from {route[0]} to {goal_cell}.")
            route.append(cell)
        return route
