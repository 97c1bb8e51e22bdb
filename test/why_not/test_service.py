import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from expexp_ros.agents.router import Router
from expexp_ros.errors import ExpexpError
from expexp_ros.house.plan import DIRECTIONS, WET_FLOOR, cell_at, load_house
from expexp_ros.why_not import answer, history
from expexp_ros.why_not.answer import Verdict
from expexp_ros.why_not.service import MAX_ACTIONS, WhyNotService

HOME = load_house()
ROUTER = Router.load()
SERVICE = WhyNotService()
TABLE, COUNTER = (place.stand for place in HOME.places.values())
quick = settings(max_examples=150, derandomize=True, deadline=None)


def choice(cell=TABLE, goal=COUNTER, robot_id="fetch", episode_id="one", step=0):
    return ROUTER.choose(HOME, cell, goal, robot_id=robot_id, episode_id=episode_id, step=step)


def having(*steps):
    SERVICE.clear()
    for step in steps:
        SERVICE.record(step)
    return SERVICE


def test_a_detour_is_blamed_on_the_hazard_that_causes_it():
    found = having(choice()).ask(["NORTH"])
    assert (found.verdict, found.cause) == (Verdict.MY_WAY_BETTER, "stairs")
    assert found.text == (
        "I chose to go south because of the stairs: without the stairs, I would go north. "
        "If I were to go north, I would reach my goal in 16 steps instead of 14. "
        "It is better to go south."
    )


def test_a_shortcut_is_told_with_its_price():
    text = having(choice()).ask(["west"] * 3).text
    assert "in 10 steps instead of 14, but I would drive over the wet floor in two steps" in text


def test_a_hazard_that_changes_nothing_is_not_blamed():
    found = having(choice((8, 8))).ask(["north"])
    assert (found.cause, "because" in found.text) == ("", False)
    assert "stairs" in SERVICE.ask(["north"], mode="paper").text


def test_a_wall_is_called_a_wall():
    assert "find the way blocked" in having(choice()).ask(["east"]).text


def test_two_shortest_routes_are_equally_good():
    found = having(choice((4, 6))).ask(["west"])
    assert found.verdict == Verdict.EQUALLY_GOOD
    assert found.text.endswith("Either way I expect to reach my goal in four steps.")


@quick
@given(
    st.sampled_from(sorted(set(HOME.steps_to(COUNTER)) - {COUNTER})),
    st.lists(st.sampled_from(list(DIRECTIONS)), min_size=1, max_size=6),
)
def test_every_answer_agrees_with_its_paths(cell, actions):
    found = having(choice(cell)).ask(actions)
    mine = found.agent_path
    yours = found.user_path
    assert [cell_at(*point) for point in mine.points] == ROUTER.plan(HOME, cell, COUNTER)
    assert list(yours.actions[: len(actions)]) == actions[: len(yours.actions)]
    assert yours.value == pytest.approx(sum(yours.values))
    assert (found.verdict == Verdict.MY_WAY_BETTER) == (mine.value - yours.value > 0.01)
    assert ("because of" in found.text) == bool(found.cause)
    letters = [HOME[cell_at(*point)] for point in yours.points]
    assert ("fall down the stairs" in found.text) == ("S" in letters)
    assert "drive over the wet floor" not in found.text or WET_FLOOR in letters


def test_the_heat_map_halves_a_hazards_influence_with_each_step():
    maps = {heat.name: heat for heat in having(choice()).ask("north", mode="heatmap").heat_maps}
    stairs = {
        cell_at(*at): v for at, v in zip(maps["stairs"].points, maps["stairs"].values, strict=True)
    }
    assert list(maps) == ["value", "goal", "stairs", "wet floor"]
    assert [stairs[x, 8] for x in (8, 9, 10)] == pytest.approx([1, 0.5, 0.25], abs=0.01)


def test_whatever_is_left_out_means_the_latest():
    service = having(
        choice(robot_id="a", episode_id="old", step=4),
        choice(robot_id="a", episode_id="new", step=1),
        choice(robot_id="a", episode_id="new", step=0),
        choice(robot_id="b", episode_id="other", step=7),
    )

    def about(**which):
        found = service.ask(["east"], **which)
        return found.robot_id, found.episode_id, found.step

    assert about() == ("b", "other", 7)
    assert about(robot_id="a") == ("a", "new", 1)
    assert about(robot_id="a", step=0) == ("a", "new", 0)
    assert about(episode_id="old") == ("a", "old", 4)


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ({"actions": ["up"]}, "Valid: north, south, east, west"),
        ({"actions": []}, "Valid: north"),
        ({"actions": ["east"] * (MAX_ACTIONS + 1)}, f"1 to {MAX_ACTIONS} actions"),
        ({"mode": "poem"}, "Valid: aggregated, local"),
        ({"robot_id": "pr2"}, "Valid: fetch"),
        ({"episode_id": "two"}, "Valid: one"),
        ({"step": 9}, "from step 0 to 0"),
    ],
)
def test_a_bad_question_says_what_is_valid(question, message):
    with pytest.raises(ExpexpError, match=message):
        having(choice()).ask(**{"actions": ["east"], **question})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"policy_id": "house-00000000"}, "this explainer has"),
        ({"observation": np.zeros(3, np.float32)}, "144 finite numbers"),
        ({"observation": np.full(144, np.nan, np.float32)}, "144 finite numbers"),
        ({"observation": np.full(144, 100, np.float32)}, "does not show a house"),
        ({"action": "jump"}, "Unknown action"),
        ({"robot_id": "x" * 201}, "at most 200"),
        ({"state": "x" * 10_001}, "at most 10000"),
        ({"state": "{"}, "state is invalid"),
        ({"state": '{"version": 2, "seed": 0}'}, "version"),
        ({"state": '{"seed": 0, "actions": [9]}'}, "cannot be replayed"),
        ({"valid_actions": ("south",)}, "Valid: south"),
    ],
)
def test_a_bad_step_is_refused(change, message):
    with pytest.raises(ExpexpError, match=message):
        having(replace(choice(), **change)).ask(["east"])


def test_a_state_that_does_not_give_the_observation_is_not_trusted():
    found = having(replace(choice(), state=choice((2, 2)).state)).ask(["east"])
    assert found.basis == answer.PREDICTORS
    assert found.text.startswith("I cannot try this out")


anything = st.recursive(
    st.none() | st.integers(-3, 20) | st.floats() | st.text("#.SWRTKtk", max_size=14),
    lambda inner: st.lists(inner, max_size=3),
    max_leaves=5,
)


@quick
@given(st.sampled_from(["rows", "cell", "goal", "seed", "actions", "options"]), anything)
def test_no_state_does_more_harm_than_an_error(key, value):
    state = json.loads(choice().state)
    (state["options"] if key in state["options"] else state)[key] = value
    with suppress(ExpexpError):
        having(replace(choice(), state=json.dumps(state))).ask(["east"])
    assert having(choice()).ask(["north"]).cause == "stairs"


def test_the_history_is_bounded_and_a_busy_robot_evicts_only_its_own():
    step = choice()
    service = having(replace(step, robot_id="quiet"), *[step] * (history.MAX_STEPS + 10))
    assert len(service.history) == history.MAX_STEPS + 1
    for robot in range(history.MAX_ROBOTS):
        service.record(replace(step, robot_id=str(robot)))
    assert len(service.history) == history.MAX_ROBOTS
    service.clear()
    with pytest.raises(ExpexpError, match="no choice yet"):
        service.ask(["east"])


def test_questions_from_many_threads_get_their_own_answers():
    steps = [choice((x, 2), robot_id=str(x)) for x in range(1, 6)]
    service = having(*steps)

    def ask(step):
        service.record(step)
        return service.ask(["south"], step.robot_id)

    with ThreadPoolExecutor(5) as pool:
        assert list(pool.map(ask, steps * 10)) == list(map(ask, steps)) * 10
