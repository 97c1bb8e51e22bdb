from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest
import torch
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnvWrapper, VecFrameStack, VecNormalize

from expexp_ros.agents.runner import Runner
from expexp_ros.errors import ExpexpError
from expexp_ros.why_not.fitting import Budget
from expexp_ros.why_not.problem import Problem
from expexp_ros.why_not.sb3 import InfluenceCallback
from expexp_ros.why_not.service import WhyNotService

TINY = Budget(4, 2)


@pytest.mark.parametrize(
    ("algorithm", "settings"), [(PPO, {"n_steps": 64}), (A2C, {}), (DQN, {"learning_starts": 20})]
)
def test_the_callback_leaves_training_bit_identical(lake, algorithm, settings):
    def weights(callback):
        model = algorithm("MlpPolicy", lake.make_env(), seed=0, **settings)
        for _ in range(2):
            model.learn(128, callback)
        return model.policy.state_dict()

    callback = InfluenceCallback(lake, TINY)
    plain = weights(None)
    watched = weights(callback)
    assert all(torch.equal(plain[name], watched[name]) for name in plain)
    assert callback.agent.predictors.profile.transitions >= 250


def pole(kind):
    env = gym.make("CartPole-v1", max_episode_steps=12)
    if kind == "dict":
        box = gym.spaces.Box(-9, 9, (2,))
        space = gym.spaces.Dict(cart=box, pole=box)
        return gym.wrappers.TransformObservation(
            env, lambda o: {"cart": o[:2], "pole": o[2:]}, space
        )
    if kind == "image":
        space = gym.spaces.Box(0, 255, (6, 6, 1), np.uint8)
        return gym.wrappers.TransformObservation(
            env, lambda o: np.resize(128 + 100 * np.tanh(5 * o), (6, 6, 1)).astype(np.uint8), space
        )
    return env


@pytest.mark.parametrize(
    ("kind", "wrap"),
    [
        ("box", VecNormalize),
        ("box", lambda env: VecNormalize(VecFrameStack(env, 3))),
        ("box", lambda env: VecFrameStack(VecNormalize(env), 3)),
        ("dict", lambda env: VecFrameStack(VecNormalize(env), 2)),
        ("image", lambda env: VecFrameStack(env, 2)),
    ],
)
def test_the_explained_policy_sees_exactly_what_the_model_does(kind, wrap, monkeypatch):
    problem = Problem(lambda: pole(kind), lambda step: {"balance": step.reward})
    policy = "MultiInputPolicy" if kind == "dict" else "MlpPolicy"
    model = A2C(policy, wrap(DummyVecEnv([problem.make_env] * 2)), seed=0)
    callback = InfluenceCallback(problem, TINY)
    model.learn(100, callback)
    table = callback.experience.table()
    assert (table.rewards == 1).all()
    assert (table.successor < 0).sum() > table.terminated.sum() + 2

    inputs = []
    predict = type(model.policy).predict
    monkeypatch.setattr(
        type(model.policy),
        "predict",
        lambda self, seen, *a, **k: inputs.append(seen) or predict(self, seen, *a, **k),
    )
    normaliser = model.get_vec_normalize_env()
    if normaliser:
        normaliser.training = False
    model.env.seed(7)
    seen = model.env.reset()
    runner = Runner(callback.agent, seed=7)
    for _ in range(5):
        step = runner.step()
        ours = inputs[-1]
        for key in seen if kind == "dict" else [...]:
            assert ours[key][0] == pytest.approx(seen[key][0], abs=1e-5)
        actions, _ = model.predict(seen, deterministic=True)
        assert step.action == str(actions[0])
        seen = model.env.step(actions)[0]
    service = WhyNotService(callback.agent)
    service.record(step)
    assert service.ask(["0", "1"]).basis == "rollouts"


def test_a_wrapper_that_might_change_observations_is_refused(lake):
    class Strange(VecEnvWrapper):
        def reset(self):
            return self.venv.reset()

        def step_wait(self):
            return self.venv.step_wait()

    model = A2C("MlpPolicy", Strange(DummyVecEnv([lake.make_env])))
    with pytest.raises(ExpexpError, match="Strange is not supported"):
        model.learn(10, InfluenceCallback(lake))


def test_training_goes_on_as_before_after_the_callback_has_failed(lake):
    model = A2C("MlpPolicy", lake.make_env(), seed=0)
    with pytest.raises(ExpexpError, match="add up to"):
        model.learn(500, InfluenceCallback(replace(lake, rewards=lambda _: {"goal": 5})))
    assert model.learn(20).num_timesteps == 20


def test_another_environment_is_refused(lake):
    with pytest.raises(ExpexpError, match="trains with the spaces"):
        A2C("MlpPolicy", "CartPole-v1").learn(10, InfluenceCallback(lake))
