"""Imitate a planner, then train on the Digger's own rewards, then fit the predictors."""

from dataclasses import replace

import gymnasium as gym
import numpy as np
import torch
from stable_baselines3 import PPO

from expexp_ros.agents.actor_critic import ActorCritic
from expexp_ros.agents.crafter.env import DiggerEnv
from expexp_ros.agents.crafter.planner import plan
from expexp_ros.agents.ppo import ENVIRONMENTS, Progress, make_ppo, networks_of, part
from expexp_ros.agents.seeds import training_seed
from expexp_ros.progress import Advance
from expexp_ros.why_not.experience import Experience
from expexp_ros.why_not.fitting import Budget, fit_predictors
from expexp_ros.why_not.learn import play
from expexp_ros.why_not.network import NetworkPredictors
from expexp_ros.why_not.problem import Problem

GAMMA = 0.99
REWARD_SCALE = 50.0
LESSONS, LESSON_STEPS, LESSON_UPDATES = 16, 6_400, 500
CRITIC_STEPS, PPO_STEPS = 40_000, 160_000
PLAY = ((150_000, 0.04), (450_000, 0.0))
"""Steps, and the share of random actions. Too many of those drag every estimate down."""
BUDGET = Budget(6_000, 10, batch=512, width=192, trace=0.98, weight_decay=0.3, frequency=1.0)


def train_digger(
    problem: Problem, seed: int, effort: float, advance: Advance
) -> tuple[ActorCritic, NetworkPredictors]:
    model = make_ppo(
        lambda: gym.wrappers.TransformReward(
            DiggerEnv(), lambda reward: float(reward) / REWARD_SCALE
        ),
        seed,
        gamma=GAMMA,
        n_steps=128,
        batch_size=512,
        n_epochs=3,
        gae_lambda=0.9,
        clip_range=0.1,
    )
    policy, rng = networks_of(model), np.random.default_rng(seed)
    imitate(policy, rng, effort, part(advance, 0.25))
    reinforce(model, policy, effort, part(advance, 0.25))
    experience = Experience(problem.consequences)
    for steps, exploration in PLAY:
        play(
            problem,
            policy.act,
            experience,
            round(effort * steps),
            rng,
            exploration,
            part(advance, 0.1),
        )
    budget = replace(BUDGET, updates=round(effort * BUDGET.updates), seed=seed)
    actions = len(problem.action_names)
    return policy, fit_predictors(
        experience.table(), policy.act, actions, GAMMA, budget, part(advance, 0.3)
    )


def imitate(policy: ActorCritic, rng: np.random.Generator, effort: float, advance: Advance) -> None:
    """DAgger (Ross et al., 2011): the learner plays, and the planner corrects each choice."""
    envs = [DiggerEnv() for _ in range(ENVIRONMENTS)]
    seen = np.array([env.reset(seed=training_seed(rng))[0] for env in envs])
    observations, labels = [], []
    optimiser = torch.optim.AdamW(policy.actor.parameters(), weight_decay=0.05, fused=True)
    for lesson in range(LESSONS):
        for _ in range(max(1, round(effort * LESSON_STEPS / len(envs)))):
            observations.append(seen.copy())
            labels.append([plan(env.game) for env in envs])
            draw = rng.random(len(envs))
            actions = np.where(draw < 0.6**lesson, labels[-1], policy.act(seen))
            actions = np.where(
                draw > 0.96, rng.integers(envs[0].action_space.n, size=len(envs)), actions
            )
            for index, (env, action) in enumerate(zip(envs, actions, strict=True)):
                seen[index], _, terminated, truncated, _ = env.step(action)
                if terminated or truncated:
                    seen[index] = env.reset()[0]
        inputs, targets = (
            torch.from_numpy(np.concatenate(observations)),
            torch.tensor(labels).ravel(),
        )
        optimiser.param_groups[0]["lr"] = 2e-3 * (1 - lesson / LESSONS)
        for batch in torch.randint(len(inputs), (max(1, round(effort * LESSON_UPDATES)), 256)):
            optimiser.zero_grad()
            logits = policy.actor(inputs[batch].float())
            torch.nn.functional.cross_entropy(logits, targets[batch]).backward()
            optimiser.step()
        advance(1 / LESSONS)


def reinforce(model: PPO, policy: ActorCritic, effort: float, advance: Advance) -> None:
    """PPO. The critic learns alone at first, or its guesses would undo the lessons."""
    stages = ((CRITIC_STEPS, 1e-3, False), (PPO_STEPS, 1e-4, True))
    progress = Progress(round(effort * (CRITIC_STEPS + PPO_STEPS)), advance)
    for steps, rate, whole in stages:
        policy.actor.requires_grad_(whole)
        model.lr_schedule = lambda _, rate=rate: rate  # type: ignore[misc]
        model.learn(round(effort * steps), progress, reset_num_timesteps=False)
    with torch.no_grad():
        for weight in policy.critic[-1].parameters():
            weight.mul_(REWARD_SCALE)
