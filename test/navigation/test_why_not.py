"""Why not that way? Answers about small floors."""

from collections import Counter
from dataclasses import replace
from math import nan

import numpy as np
import pytest

from expexp_ros.errors import ExpexpError
from expexp_ros.navigation.masks import label
from expexp_ros.navigation.places import Place, Places
from expexp_ros.navigation.routes import Roadmap, fill_in
from expexp_ros.navigation.scene import Scene
from expexp_ros.navigation.situation import read_situation
from expexp_ros.navigation.why_not import RouteExplainer
from expexp_ros.task.catalogue import load_catalogue
from expexp_ros.task.spatial import Destination
from test.navigation.floors import NOTHING, box, cheapest, events_of, grid, inflated, two_rooms

CATALOGUE = load_catalogue()
START = 2.0, 1.5
GOAL = 6.0, 1.5
NEAR_DOOR = 4.0, 1.5
FAR_DOOR = 4.0, 5.0
BOTH = two_rooms((1.5, 1.2), (5.0, 1.2))
IN_NEAR_DOOR = box(3.7, 1.0, 4.0, 2.0)
IN_FAR_DOOR = box(3.7, 4.5, 4.0, 5.5)
PLACES = Places(places={"the hatch": Place(point=NEAR_DOOR)})


def answer(events, way, now=0.0, busy=True):
    situation = read_situation(Scene(events), now, busy, CATALOGUE)
    return RouteExplainer(CATALOGUE, PLACES).ask(situation, way)


def drive(walls=BOTH, things=NOTHING, zone=NOTHING, start=START, goal=GOAL):
    costs = inflated(walls | things, zone)
    plan = cheapest(costs, start, goal)
    destination = Destination(0.0, "/planner_server", goal, start, unreachable=plan is None)
    return [*events_of(walls, costs, start, plan), destination]


@pytest.mark.parametrize(
    "way", ["hatch", [NEAR_DOOR], [(3.2, 1.5)], [(4.8, 1.5)], [(3.0, 1.5), (5.0, 1.5)]]
)
def test_a_blocked_door_is_meant_from_either_side(way):
    said = answer(drive(things=IN_NEAR_DOOR), way)
    assert said.text == (
        "I am not going that way because something that is not on my map blocks that way, at the "
        "hatch, about two metres ahead of me. Without it, I would prefer that way."
    )
    assert (said.verdict, said.cause, said.basis) == ("would_get_stuck", "obstacles", "costmap")
    assert (
        max(y for _, y in said.user_path.points) < 2.5 < max(y for _, y in said.agent_path.points)
    )
    assert said.user_path.values[said.sources.index("obstacles")] < said.agent_path.value < 0


def test_what_blocks_a_worse_way_is_no_cause():
    said = answer(drive(things=IN_FAR_DOOR), [FAR_DOOR])
    assert said.text.startswith("Something that is not on my map blocks that way")
    assert said.text.endswith("I would prefer my own way even without it.")
    assert not said.cause


@pytest.mark.parametrize("has_mask", [True, False])
def test_a_keep_out_zone_is_told_from_a_thing(has_mask):
    zone = box(3.4, 0.6, 4.6, 2.4)
    masks = [grid("/keepout_filter_mask", 100 * zone)] if has_mask else []
    said = answer(drive(zone=zone) + masks, [NEAR_DOOR])
    assert said.cause == "keep_out"
    assert "keep-out zone" in said.text


def test_a_costly_zone_is_not_taken_for_obstacles():
    mask = 80 * box(2.8, 0.1, 5.2, 2.6)
    costs = np.maximum(inflated(BOTH), mask)
    events = events_of(BOTH, costs, START, cheapest(costs, START, GOAL))
    said = answer([*events, grid("/keepout_filter_mask", mask)], [NEAR_DOOR])
    assert "a zone that I am told to avoid" in said.text
    assert said.cause == "keep_out"


def test_a_swerve_round_a_thing_is_explained():
    said = answer(
        drive(two_rooms((3.5, 7)), box(3.5, 2.9, 4.5, 4.1), start=(2, 3.5), goal=(6, 3.5)),
        [(4, 3.5)],
    )
    assert "not on my map" in said.text
    assert said.cause == "obstacles"


@pytest.mark.parametrize("place", [NEAR_DOOR, (3.2, 1.5)])
def test_a_gap_can_be_too_narrow(place):
    said = answer(drive(two_rooms((1.5, 0.4), (5.0, 1.2))), [place])
    assert "too narrow for me" in said.text
    assert (said.verdict, said.cause) == ("would_get_stuck", "map")


def test_a_shorter_way_can_lose_by_its_clearance():
    walls = two_rooms((1.5, 1.0), (3.5, 2.0)) | box(2.5, 0, 5.5, 1.2) | box(2.5, 1.8, 5.5, 2.2)
    said = answer(drive(walls), [NEAR_DOOR])
    assert "closer to obstacles" in said.text
    assert (said.verdict, said.cause) == ("my_way_better", "inflation")


def test_open_ways_are_compared_by_length():
    events = drive()
    assert answer(events, [FAR_DOOR]).text == "That way is about 4.6 metres longer than mine."
    assert answer(events, [(4.0, 1.8)]).verdict == "same_choice"
    assert answer(events, [(3.0, 1.5), (5.0, 1.5)]).verdict == "same_choice"
    midway = drive(start=(2.0, 3.2), goal=(6.0, 3.2))
    assert answer(midway, [FAR_DOOR]).verdict == "equally_good"


def test_a_way_goes_through_a_door_and_does_not_turn_back_at_it():
    said = answer(drive(goal=(2.0, 3.0)), [FAR_DOOR])
    assert said.verdict == "my_way_better"
    assert max(x for x, _ in said.user_path.points) > 4.3
    assert "dead end" in answer(drive(two_rooms((5.0, 1.2)), goal=(2.0, 3.0)), [FAR_DOOR]).text
    assert "dead end" in answer(drive(two_rooms((5.0, 1.2)), goal=(2.0, 3.0)), [(6, 5)]).text


def test_a_wall_and_the_unknown_are_no_ways():
    events = drive()
    assert "a wall" in answer(events, [(4.0, 3.0)]).text
    assert "a wall" in answer(drive(two_rooms((5.0, 1.2))), [(3.0, 1.5), (5.0, 1.5)]).text
    assert "an obstacle there" in answer(events[1:], [(4.0, 3.0)]).text
    events[1].cells[50:, :20] = -1
    assert answer(events, [(1.0, 6.0)]).verdict == "too_little_experience"


def test_a_better_way_is_admitted():
    detour = cheapest(inflated(BOTH | IN_NEAR_DOOR), START, GOAL)
    said = answer(events_of(BOTH, inflated(BOTH), START, detour), [NEAR_DOOR])
    assert (said.verdict, said.cause) == ("your_way_better", "")
    assert "I do not know why" in said.text


def test_a_robot_without_a_route_answers_too():
    said = answer(drive(things=IN_NEAR_DOOR | IN_FAR_DOOR), [FAR_DOOR], busy=False)
    assert said.text.startswith("My planner finds no route just now.")
    assert said.text.endswith("Without it, I would have a route that way.")
    assert not said.agent_path.points
    outdated = events_of(BOTH, inflated(BOTH | IN_NEAR_DOOR), START, np.array([START, GOAL]))
    assert answer(outdated, [FAR_DOOR]).text.startswith("My own plan is blocked just now.")


def test_what_is_missing_or_stale_is_named():
    floor, costmap, pose, plan, _ = drive()
    fresh = [floor, replace(costmap, time=20.0), replace(pose, time=20.0)]
    for events, problem in [
        ([floor, pose, plan], "not heard my planner's costmap"),
        ([floor, costmap, pose, plan], "costmap is 20 s old"),
        ([*fresh[:2], plan], "do not know where I am"),
        ([*fresh[:2], pose, plan], "position is 20 s old"),
        (fresh, "no plan"),
        ([*fresh, plan], "last planned 20 s ago"),
        ([*fresh, replace(plan, time=19.0), Destination(20.0, "", (1.0, 6.0))], "no plan"),
        ([*fresh, replace(plan, time=20.0, points=plan.points + 2)], "too far from my last plan"),
        ([*fresh, replace(plan, time=20.0, points=plan.points[:2])], "arrived"),
    ]:
        with pytest.raises(ExpexpError, match=problem):
            answer(events, [FAR_DOOR], now=20.0, busy=False)
    assert answer([*fresh, plan], [FAR_DOOR], now=20.0).verdict == "my_way_better"
    for point in (9.0, 1.0), (nan, 1.0), (1e300, 1.0):
        with pytest.raises(ExpexpError, match="outside the costmap"):
            answer([*fresh, plan], [point], now=20.0)


def test_because_is_said_only_if_the_choice_changes():
    random = np.random.default_rng(0)
    seen = Counter()
    for _ in range(16):
        door, other = random.permutation([random.uniform(1, 2.4), random.uniform(4.6, 6)]).tolist()
        walls = two_rooms((door, 1.2), (other, 1.2))
        thing = box(3.6, door - 0.6, 3.9, door + random.choice([0.0, 0.6]))
        start, goal = ((x, random.uniform(1, 6)) for x in (1.5, 6.5))
        events = drive(walls, thing, start=start, goal=goal)
        said = answer(events, [(4.0, door + 0.2)])
        routes = events[3].points, cheapest(inflated(walls), start, goal)
        before, after = (np.hypot(*(each - (4, door)).T).min() < 0.7 for each in routes)
        assert ("because" in said.text) == bool(said.cause)
        assert (said.verdict == "same_choice") == before
        if said.cause == "obstacles":
            assert (before, after) == (False, True)
        if "even without" in said.text:
            assert not after
        seen[said.cause, after] += 1
    assert seen["obstacles", True] >= 4
    assert seen["", False] >= 4


def test_searching_by_blocks_neither_loses_a_gap_nor_jumps_a_wall():
    random = np.random.default_rng(1)
    for _ in range(30):
        costs = np.pad(100 * (random.random((40, 40)) < 0.38), 1, constant_values=100)
        regions = label(costs == 0)
        start, end = map(tuple, random.choice(np.argwhere(regions), 2).tolist())
        roadmap = Roadmap(costs, 0)
        assert np.isfinite(roadmap.estimate(start, end)) == (regions[start] == regions[end])
        if regions[start] == regions[end]:
            assert not costs[*fill_in(roadmap.route(start, end)).T].any()
