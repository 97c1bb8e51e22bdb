import runpy
from dataclasses import replace
from functools import partial
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from expexp_ros.agents.runner import Runner, make_step
from expexp_ros.errors import ExpexpError
from expexp_ros.evaluation.why_not.paper import fit_algorithm_1, fit_critics
from expexp_ros.why_not import experience as experience_module
from expexp_ros.why_not.experience import Experience
from expexp_ros.why_not.fitting import Budget, fit_predictors
from expexp_ros.why_not.learn import from_log, from_policy, with_predictors
from expexp_ros.why_not.network import NetworkPredictors
from expexp_ros.why_not.problem import Problem, Transition
from expexp_ros.why_not.service import WhyNotService

EXAMPLES = Path(__file__).parents[2] / "examples"
CELLS = np.eye(16)
SMALL = Budget(400, width=32)


def test_the_heads_learn_the_exact_values_and_nearness(skater):
    values, nearness = skater.predictors.predict(CELLS[[0, 4]])
    goal = [0.9**5, 0.9**4, 0, 0.9**6]
    assert values[1] == pytest.approx(np.array([goal, [0, 0, -1, 0]]), abs=0.02)
    assert nearness[0, 1] == pytest.approx([0.25, 0.5, 0.5, 0.25], abs=0.02)


@pytest.mark.parametrize(("terminated", "value"), [(True, 1), (False, 2)])
def test_value_carries_through_a_time_limit_but_not_an_ending(terminated, value):
    experience = Experience()
    experience.add(CELLS[0], 0, {"pay": 1}, CELLS[0], terminated, not terminated)
    predictors = fit_predictors(experience.table(), None, 1, 0.5, SMALL)
    assert predictors.predict(CELLS[:1]).values.item() == pytest.approx(value, abs=0.02)


def test_an_advantage_is_learned_where_the_returns_noise_would_hide_it():
    """Waiting costs 1% of a prize that varies by half of itself."""
    experience = Experience()
    rng = np.random.default_rng(0)
    for episode in range(400):
        if episode % 40 == 0:
            experience.add(CELLS[0], 1, {}, CELLS[0], False, False)
        experience.add(CELLS[0], 0, {}, CELLS[1], False, False)
        experience.add(CELLS[1], 0, {"prize": rng.uniform(5, 15)}, CELLS[2], True, False)

    def cost_of_waiting(advantage):
        budget = replace(SMALL, advantage=advantage)
        predictors = fit_predictors(
            experience.table(), lambda seen: np.zeros(len(seen), int), 2, 0.99, budget
        )
        go, wait = predictors.predict(CELLS[:1]).values[0, 0]
        return go - wait

    assert cost_of_waiting(0.03) == pytest.approx(0.1, abs=0.02)
    assert cost_of_waiting(None) != pytest.approx(0.1, abs=0.02)


def test_the_papers_predictors_learn_sizes_but_keep_a_mixed_sign():
    experience = Experience()
    experience.add(CELLS[0], 0, {"health": 1}, CELLS[1], False, False)
    experience.add(CELLS[1], 0, {"fine": -2, "health": -4}, CELLS[2], True, False)
    table = experience.table()
    assert fit_algorithm_1(table, 1, SMALL)(CELLS[:1]).ravel() == pytest.approx([3, 1], abs=0.05)
    assert fit_critics(table, 0.9, SMALL)(CELLS[:1]).ravel() == pytest.approx([-2.6, 1.8], abs=0.05)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 2), st.booleans()), min_size=1, max_size=40))
def test_interleaved_episodes_stay_linked_even_when_the_oldest_are_forgotten(steps):
    experience = Experience()
    clocks = [0, 0, 0]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(experience_module, "MAX_TRANSITIONS", 12)
        for stream, ends in steps:
            now = np.array([stream, clocks[stream]])
            clocks[stream] += 1
            experience.add(now, stream, {"pay": 1}, now + np.array([0, 1]), ends, False, stream)
    assert len(experience) <= 12
    for table in (experience.table(), experience.table().latest(5)):
        assert (table.observations[table.before, 0] == table.actions).all()
        for row, successor in enumerate(table.successor):
            later = np.flatnonzero(table.before == table.after[row])
            assert successor == (later[0] if len(later) and not table.terminated[row] else -1)


def test_a_log_alone_is_enough_to_blame_the_hole(lake, best, skater):
    env = lake.make_env()
    rng = np.random.default_rng(0)
    log = []
    for _ in range(300):
        seen, _ = env.reset(seed=0)
        over = False
        while not over:
            action = best[seen] if rng.random() < 0.8 else rng.integers(4)
            after, reward, over, late, _ = env.step(action)
            log.append(Transition(seen, action, reward, after, over, late))
            seen = after
    agent = from_log(lake, log, gamma=0.9, budget=SMALL)
    service = WhyNotService(agent)
    service.record(make_step(agent, lake.flatten(4), 1))
    assert service.ask(["right"]).cause == "hole"
    with pytest.raises(ExpexpError, match="only from logs"):
        Runner(agent).step()


def test_saved_predictors_give_the_same_agent(lake, best, skater, tmp_path):
    skater.predictors.save(tmp_path)
    again = with_predictors(lake, best.__getitem__, NetworkPredictors.load(tmp_path))
    assert again.policy_id == skater.policy_id
    assert np.array_equal(again.predictors.predict(CELLS), skater.predictors.predict(CELLS))
    larger = replace(lake, make_env=partial(gym.make, "FrozenLake8x8-v1"))
    with pytest.raises(ExpexpError, match="do not fit"):
        with_predictors(larger, best.__getitem__, again.predictors)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"rewards": lambda step: {"goal": max(step.reward, 0)}}, "add up to 0, but .* gave -1"),
        ({"rewards": lambda step: step.reward}, "must return a dict"),
        ({"make_env": partial(gym.make, "Pendulum-v1")}, "need discrete actions"),
        ({"actions": ["left", "right"]}, "Expected 4 different action names"),
        ({"removals": {"crack": print}}, "removal for 'crack'"),
        ({"simulated": False}, "Use from_log"),
    ],
)
def test_a_wrong_description_is_explained(lake, best, change, message):
    with pytest.raises(ExpexpError, match=message):
        from_policy(replace(lake, **change), best.__getitem__, steps=500, budget=Budget(1, 1))


@pytest.mark.parametrize("action", [7, 0.5, (1, None), None])
def test_a_policy_that_returns_no_action_is_explained(lake, action):
    with pytest.raises(ExpexpError, match="returns one action, 0 to 3"):
        from_policy(lake, lambda _: action)


def test_an_empty_log_is_explained(lake):
    with pytest.raises(ExpexpError, match="nothing to learn from"):
        from_log(lake, [])


def test_a_task_without_an_end_is_not_called_stuck(ask):
    problem = Problem(partial(gym.make, "CartPole-v1"), lambda step: {"balance": step.reward})
    agent = from_policy(problem, lambda seen: int(seen[2] + seen[3] > 0), 0.99, 500, Budget(25))
    found = ask(agent, ["0"] * 20)
    assert found.verdict == "my_way_better"
    assert "earn the reward for the balance on" in found.text


def test_the_frozen_lake_example_blames_the_hole(capsys):
    runpy.run_path(str(EXAMPLES / "frozen_lake.py"), run_name="__main__")
    assert "because of the hole" in capsys.readouterr().out


def test_the_taxi_example_is_served_by_name(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    service = WhyNotService("taxi:make_agent")
    service.record(Runner(service.agent).step())
    found = service.ask(["dropoff"])
    assert found.cause == "fine"
    assert "I would be fined right away" in found.text
