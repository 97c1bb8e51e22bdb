"""A place becomes the shortest actions that lead there."""

from math import nan

import pytest

from expexp_ros.agents.router import Router
from expexp_ros.agents.runner import Runner
from expexp_ros.errors import ExpexpError
from expexp_ros.house.plan import centre_of, load_house
from expexp_ros.why_not.places import find_actions_to
from expexp_ros.why_not.service import WhyNotService


@pytest.fixture(scope="module")
def house():
    service = WhyNotService("house")
    ids = {"robot_id": "r", "episode_id": "e", "step": 0}
    service.record(Router.load().choose(load_house(), (4, 8), (9, 5), **ids))
    return service


def test_the_way_may_end_on_a_hazard_and_goes_round_walls(house):
    x, y = centre_of((7, 8))
    assert find_actions_to(house, (x + 0.3, y - 0.3)) == ["east"] * 3
    assert len(find_actions_to(house, centre_of((7, 6)))) == 7


@pytest.mark.parametrize(
    ("place", "message"),
    [
        ((0.0, 0.0), "no way"),
        ((1e9, 0.0), "no way"),
        ((nan, 1.0), "finite"),
        (centre_of((4, 8)), "already"),
    ],
)
def test_a_place_that_cannot_be_asked_about_is_refused(house, place, message):
    with pytest.raises(ExpexpError, match=message):
        find_actions_to(house, place)


@pytest.mark.parametrize("agent", ["minigrid", "crafter"])
def test_the_answers_path_passes_the_place(agent):
    service = WhyNotService(agent)
    step = Runner(service.agent, seed=3).step()
    service.record(step)
    points = service.ask(step.action).agent_path.points
    place = list(dict.fromkeys(points))[2]
    actions = find_actions_to(service, place)
    assert len(actions) <= points.index(place)
    assert service.ask(actions).user_path.points[len(actions)] == place
