"""Every robot gets its own explanation, from its own evidence."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from expexp_ros.sim.collection import run_episode
from expexp_ros.task.dataset import Conditions
from expexp_ros.task.events import Heard, Report, Server, State, Wiring
from expexp_ros.task.state import ActionState, Status, TaskState
from test.failure.stories import TYPES, explain, find, goal, watch

TWIST = "geometry_msgs/msg/Twist"


def told(*parts, **options):
    return sorted((said.robot_id, said.cause) for said in explain(*parts, **options))


def stuck(robot, step, code):
    return goal(f"{robot}/navigate", 0, 5) + goal(f"{robot}/{step}", 1, 4.9, code)


@pytest.mark.parametrize("actions", [(), ("navigate",), ("/tug/navigate", "site/cart/navigate")])
def test_two_robots_that_fail_together_keep_their_own_causes(actions):
    events = stuck("/tug", "follow", 105) + stuck("/site/cart", "plan", 208)
    assert told(events, actions=actions) == [("site/cart", "no_path"), ("tug", "no_progress")]


def test_a_robot_may_be_named_like_a_part():
    events = stuck("/gripperbot", "follow", 105) + stuck("/node2", "plan", 208)
    assert told(events) == [("gripperbot", "no_progress"), ("node2", "no_path")]


def test_robots_are_named_from_the_watched_namespace():
    events = stuck("/site", "follow", 105) + stuck("/site/cart", "plan", 208)
    assert told(events, namespace="/site") == [("cart", "no_path"), ("robot", "no_progress")]


def test_a_robot_whose_action_is_not_listed_lends_no_cause():
    events = goal("/navigate", 0, 5) + stuck("/cart", "plan", 208)
    assert told([Server(0, "/cart/navigate")], events, actions=["/navigate"]) == [
        ("robot", "unknown")
    ]


@pytest.mark.parametrize("robot", ["", "/tug"])
@pytest.mark.parametrize("part", ["arm_controller", "joint_controller_left", "panda_gripper"])
def test_a_controller_is_part_of_its_robot(robot, part):
    events = goal(f"{robot}/arm", 0, 5) + goal(f"{robot}/{part}/trajectory", 1, 4.9, -4)
    assert told(events) == [(robot[1:] or "robot", "joints_off_course")]


@pytest.mark.parametrize(
    ("options", "name"), [({"robot_id": "rosie"}, "rosie"), ({"actions": ["deliver"]}, "robot")]
)
def test_a_name_or_a_top_level_action_makes_one_robot_of_several_namespaces(options, name):
    events = goal("/deliver", 0, 5) + goal("/left/arm", 1, 4.9, -31)
    assert told(events, **options) == [(name, "no_ik_solution")]


def test_a_robots_topics_are_no_evidence_about_another():
    seen = [Wiring(0, "/tug/cmd_vel", (TWIST,), ()), Server(0, "/idle/follow")]
    scans = [
        Heard(t / 10, f"{r}/front/scan", t / 10) for t in range(-9, 1) for r in ("/tug2", "/idle")
    ]
    failures = [goal(f"{robot}/follow", 0, 5, 105) for robot in ("/tug", "/tug2")]
    said = {
        each.robot_id: each for each in explain(seen, scans, *failures, goal("/follow", 0, 5, 102))
    }
    assert {name: (each.cause, len(each.evidence)) for name, each in said.items()} == {
        "tug": ("cmd_vel_unheard", 2),
        "tug2": ("no_progress", 2),
        "robot": ("transform_error", 1),
    }


def test_a_report_stands_until_its_own_robot_gets_a_goal():
    finder = watch()
    finder.feed(Server(0, "/tug/navigate"))
    (incident,) = finder.feed(Report(1, "tug/open_door", "e"))
    finder.feed(goal("/cart/navigate", 2, 3)[0])
    assert (incident.robot_id, incident.stands()) == ("tug", True)
    finder.feed(goal("/tug/navigate", 4, 5)[0])
    assert not incident.stands()


GOALS = st.lists(
    st.tuples(
        st.sampled_from(list(TYPES)),
        st.floats(0, 10),
        st.floats(0.01, 5),
        st.sampled_from([0, 105, 208, -4]),
        st.sampled_from(["aborted", "aborted", "succeeded", "lost"]),
    ),
    max_size=4,
)


@settings(max_examples=200)
@given(st.dictionaries(st.sampled_from(["", "/a", "/ab", "/a/b"]), GOALS, min_size=2))
def test_a_robot_is_told_the_same_in_a_fleet_as_alone(fleet):
    stories = [
        [
            event
            for action, at, span, *end in goals
            for event in goal(robot + action, at, at + span, *end)
        ]
        for robot, goals in fleet.items()
    ]
    alone = {said for story in stories for said in explain(story)}
    together = explain(*stories)
    assert (set(together), len(together)) == (alone, len(alone))


@pytest.fixture(scope="module")
def states():
    """A real failure, at 5 s."""
    window = run_episode(Conditions(()), "too_far", 1).window
    return [State(5 + state.stamp - window[-1].stamp, state) for state in window]


@pytest.mark.parametrize("actions", [(), ("arm",)])
@pytest.mark.parametrize("abort_at", [4.0, 4.99, 5.01, 6.0])
def test_a_task_state_and_an_abort_give_one_explanation(explainer, states, abort_at, actions):
    (said,) = explain(states, goal("/arm", 1, abort_at, -1), explainer=explainer, actions=actions)
    assert (said.robot_id, said.failed_action, said.cause) == ("fetch", "grasp", "too_far")
    assert "m away" in said.evidence[0]
    assert said.evidence[1:] == ("/arm ended with error code -1.",)


def test_the_code_answers_for_a_task_state_that_the_model_cannot_read(explainer, states):
    (said,) = explain(states[-1:], goal("/arm", 1, 5, -31), explainer=explainer)
    assert (said.failed_action, said.cause, said.source) == ("grasp", "no_ik_solution", "code")
    assert said.evidence[0].startswith("I could not grasp the ")


def test_a_task_state_is_joined_only_with_its_own_robots_abort(explainer, states):
    fleet = [
        replace(e, state=replace(e.state, robot_id=r)) for e in states for r in ("tug", "cart")
    ]
    said = explain(fleet, goal("/tug/arm", 1, 5, -1), goal("/arm", 1, 5, -31), explainer=explainer)
    assert sorted((each.robot_id, each.cause, len(each.evidence)) for each in said) == [
        ("cart", "too_far", 1),
        ("robot", "no_ik_solution", 1),
        ("tug", "too_far", 2),
    ]


@pytest.mark.parametrize("others", [[], goal("/chase", 0, 60, status="succeeded")])
def test_a_task_states_failure_without_an_abort_is_not_lost(states, others):
    assert [each.action for each in find([Server(0, "/arm")], states, others)] == ["grasp"]


def state(time, episode, status=Status.ACTIVE, robot="r"):
    return State(time, TaskState(time, robot, episode, actions=(ActionState("move", status, 1),)))


def test_failures_in_quick_succession_keep_their_own_aborts():
    goals = goal("/navigate", 0, 5, 9003) + goal("/navigate", 5.1, 5.3, 9002)
    states = [state(5.4, "a", Status.FAILED), state(5.6, "b", Status.FAILED)]
    assert [(said.episode_id, said.cause) for said in explain(goals, states)] == [
        ("a", "timed_out"),
        ("b", "transform_error"),
    ]


def test_a_step_that_its_task_overcame_is_not_the_cause_of_a_task_states_failure():
    goals = goal("/navigate", 0, 4.9, status="succeeded") + goal("/spin", 4, 4.5, 703)
    assert told(goals, [state(0, "a"), state(5, "a", Status.FAILED)]) == [("r", "unknown")]


@pytest.mark.parametrize("others", [[], ["other"]])
def test_a_report_ends_with_the_next_episode_of_a_task_state(others):
    finder = watch()
    for robot in *others, "r":
        finder.feed(state(0, "a", robot=robot))
    (incident,) = finder.feed(Report(1, "load", "e"))
    finder.feed(state(2, "a"))
    assert incident.stands()
    finder.feed(state(3, "b"))
    assert not incident.stands()


def test_five_hundred_robots_that_fail_within_a_second_are_each_told_once():
    failures = [("follow", 105, "no_progress"), ("plan", 208, "no_path")] * 250
    fleet = [stuck(f"/r{n}", step, code) for n, (step, code, _) in enumerate(failures)]
    assert told(*fleet) == sorted((f"r{n}", cause) for n, (*_, cause) in enumerate(failures))
