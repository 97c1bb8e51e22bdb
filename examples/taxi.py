"""Explain a frozen policy: a table of Q-values for Taxi, learned without this package.

Serve it over ROS with `agent:=taxi:make_agent`, with this folder on PYTHONPATH.
"""

from functools import partial

import gymnasium as gym
import numpy as np

from expexp_ros.agents.runner import Runner
from expexp_ros.why_not.agent import Agent
from expexp_ros.why_not.learn import from_policy
from expexp_ros.why_not.problem import Problem, Transition
from expexp_ros.why_not.service import WhyNotService

GAMMA = 0.95


def rewards(step: Transition) -> dict[str, float]:
    return {{20: "delivery", -10: "fine", -1: "delay"}[int(step.reward)]: step.reward}


problem = Problem(
    make_env=partial(gym.make, "Taxi-v4", render_mode="rgb_array"),
    rewards=rewards,
    actions={
        **{name: f"drive {name}" for name in ("south", "north", "east", "west")},
        "pickup": "pick up here",
        "dropoff": "drop off here",
    },
    consequences={"delivery": "deliver the passenger", "fine": "be fined", "delay": "lose time"},
)


def learn_table() -> np.ndarray:
    env = problem.make_env()
    q = np.zeros((500, 6))
    for episode in range(2000):
        state, _ = env.reset(seed=episode)
        over = False
        while not over:
            action = q[state].argmax()
            after, reward, terminated, truncated, _ = env.step(action)
            q[state, action] = float(reward) + GAMMA * q[after].max() * (not terminated)
            state = after
            over = terminated or truncated
    return q


def make_agent() -> Agent:
    q = learn_table()
    return from_policy(problem, lambda state: q[state].argmax(), GAMMA)


def main() -> None:
    agent = make_agent()
    runner = Runner(agent)
    service = WhyNotService(agent)
    service.record(runner.step())
    for action in problem.action_names:
        print(f"Why not {action}? {service.ask(action).text}")


if __name__ == "__main__":
    main()
