"""Train PPO on FrozenLake with the callback, and ask why it does not walk into a hole.

Serve it over ROS with `agent:=frozen_lake:make_agent`, with this folder on PYTHONPATH.
"""

from functools import partial

import gymnasium as gym
from stable_baselines3 import PPO

from expexp_ros.agents.runner import Runner
from expexp_ros.why_not.agent import Agent
from expexp_ros.why_not.problem import Problem
from expexp_ros.why_not.sb3 import InfluenceCallback
from expexp_ros.why_not.service import WhyNotService

problem = Problem(
    make_env=partial(
        gym.make,
        "FrozenLake-v1",
        is_slippery=False,
        reward_schedule=(1, -1, 0),
        render_mode="rgb_array",
    ),
    rewards=lambda step: {"goal": max(step.reward, 0), "hole": min(step.reward, 0)},
    actions={name: f"go {name}" for name in ("left", "down", "right", "up")},
    consequences={"goal": "reach the goal", "hole": "fall into a hole"},
    locate=lambda env: divmod(env.unwrapped.s, 4)[::-1],
    extent=lambda env: (-0.5, 3.5, 3.5, -0.5),
)


def make_agent() -> Agent:
    callback = InfluenceCallback(problem)
    model = PPO("MlpPolicy", problem.make_env(), 1e-3, n_steps=512, gamma=0.9, ent_coef=0.1, seed=0)
    model.learn(10_000, callback)
    return callback.agent


def main() -> None:
    agent = make_agent()
    runner = Runner(agent)
    service = WhyNotService(agent)
    for _ in range(2):
        service.record(runner.step())
    for action in problem.action_names:
        print(f"Why not {action}? {service.ask(action).text}")


if __name__ == "__main__":
    main()
