import subprocess
import sys

import pytest

from expexp_ros.agents.router import Router
from expexp_ros.agents.seeds import SCORING_SEEDS
from expexp_ros.errors import ExpexpError
from expexp_ros.house.generate import generate_house
from expexp_ros.house.plan import DIRECTIONS, SAFE, STAIRS, load_house

HOME = load_house()
TABLE, COUNTER = (place.stand for place in HOME.places.values())


@pytest.fixture(scope="module")
def router():
    return Router.load()


def choose(router, cell, goal=COUNTER):
    return router.choose(HOME, cell, goal, robot_id="fetch", episode_id="one", step=3)


def test_every_route_at_home_is_a_shortest_safe_one(router):
    for goal in (TABLE, COUNTER):
        for cell, steps in HOME.steps_to(goal).items():
            route = router.plan(HOME, cell, goal)
            assert len(route) == steps + 1
            assert all(HOME[passed] in SAFE for passed in route)


def test_unseen_houses_are_crossed_from_every_cell(router):
    for house in map(generate_house, SCORING_SEEDS[:60]):
        for place in house.places.values():
            for cell in house.cells(SAFE):
                route = router.plan(house, cell, place.stand)
                assert route[-1] == place.stand
                assert STAIRS not in map(house.__getitem__, route)


def test_a_choice_is_the_first_move_of_the_plan(router):
    step = choose(router, TABLE)
    _, second, *_ = router.plan(HOME, TABLE, COUNTER)
    assert DIRECTIONS[step.action] == (second[0] - TABLE[0], second[1] - TABLE[1])
    assert (step.robot_id, step.episode_id, step.step) == ("fetch", "one", 3)


def test_a_robot_that_believes_it_is_in_a_wall_gets_out(router):
    assert router.plan(HOME, (6, 6), COUNTER)[1] == (5, 6)


def test_impossible_cells_are_refused(router):
    with pytest.raises(ExpexpError, match="outside"):
        choose(router, (-1, 4))
    with pytest.raises(ExpexpError, match="goal"):
        choose(router, TABLE, goal=(0, 0))
    with pytest.raises(ExpexpError, match="no way"):
        router.plan(HOME, (0, 0), COUNTER)


def test_serving_the_house_loads_no_library_that_it_does_not_need():
    code = (
        "import sys; from expexp_ros.why_not.service import WhyNotService; WhyNotService();"
        "print(*{'stable_baselines3', 'minigrid', 'crafter', 'sklearn', 'rclpy',"
        "'expexp_ros.evaluation'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
