from dataclasses import replace
from math import inf, isnan, nan

import pytest
from hypothesis import given
from hypothesis import strategies as st

from expexp_ros.errors import ExpexpError
from expexp_ros.task import tracker as limits
from expexp_ros.task.spec import load_task
from expexp_ros.task.state import ActionState, Entity, Status, TaskState
from expexp_ros.task.tracker import Tracker

TASK = load_task()


def state(stamp, status=Status.ACTIVE, attempt=1, robot="r", episode="e", **more):
    return TaskState(stamp, robot, episode, actions=(ActionState("move", status, attempt),), **more)


def failing_run(start=0.0, **ids):
    return [
        state(start + i / 10, Status.FAILED if i >= 50 else Status.ACTIVE, **ids) for i in range(60)
    ]


def failures(states, tracker=None):
    tracker = tracker or Tracker(TASK)
    return [sample for s in states for sample in tracker.update(s) if sample.failed_action]


def test_progress_is_sampled_once_a_second_and_a_failure_at_once():
    tracker = Tracker(TASK)
    samples = [sample for s in failing_run(0.25)[:53] for sample in tracker.update(s)]
    assert [s.state.stamp for s in samples] == pytest.approx([0.25, 1.25, 2.25, 3.25, 4.25, 5.25])
    assert [s.failed_action for s in samples] == [""] * 5 + ["move"]


def test_a_failure_comes_with_the_window_that_led_to_it():
    (failure,) = failures(failing_run())
    assert [s.stamp for s in failure.history] == pytest.approx([i / 10 for i in range(20, 51)])
    assert failure.witnessed


def test_a_restarted_tracker_repeats_the_id_and_knows_that_it_came_late():
    (first,), (again,) = failures(failing_run()), failures(failing_run()[55:])
    assert again.failure_id == first.failure_id == "r/e/move/1"
    assert not again.witnessed


def test_ids_do_not_collide_on_slashes():
    runs = failing_run(robot="a/b", episode="c") + failing_run(robot="a", episode="b/c")
    assert len({failure.failure_id for failure in failures(runs)}) == 2


def test_a_retry_that_fails_is_a_new_failure_and_the_old_one_no_longer_stands():
    tracker = Tracker(TASK)
    assert len(failures(failing_run() + failing_run(6.0, attempt=2), tracker)) == 2
    assert [tracker.stands("r", f"r/e/move/{n}") for n in (1, 2)] == [False, True]


def test_a_looped_bag_is_explained_again():
    assert len(failures(failing_run() * 2)) == 2


def test_a_late_state_of_the_last_episode_changes_nothing():
    tracker, old = Tracker(TASK), failing_run()
    assert len(failures([*old, state(6.0, episode="next"), old[-1]], tracker)) == 1
    assert not tracker.stands("r", "r/e/move/1")


@given(st.lists(st.tuples(st.integers(0, 2), st.floats(0, 2)), min_size=60, max_size=60))
def test_dropped_repeated_and_late_states_give_one_failure(fates):
    run = failing_run()
    sent = [
        (s.stamp + delay, s) for s, (n, delay) in zip(run, fates, strict=True) for _ in range(n)
    ]
    arrived = [s for _, s in sorted([*sent, (6.0, run[-1])], key=lambda pair: pair[0])]
    (failure,) = failures(arrived)
    stamps = [s.stamp for s in failure.history]
    assert stamps == sorted(set(stamps))


def test_robots_do_not_share_history():
    pairs = zip(failing_run(robot="a"), failing_run(robot="b"), strict=True)
    found = failures(s for pair in pairs for s in pair)
    assert [{s.robot_id for s in failure.history} for failure in found] == [{"a"}, {"b"}]


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (state(nan), "stamp"),
        (state(0, entities=(Entity("cup", (0, 0, 0), (1, 1, 1)),) * 65), "65 entities"),
        (state(0, robot="r" * 201), "201 characters"),
    ],
)
def test_a_state_past_a_limit_is_refused(bad, message):
    with pytest.raises(ExpexpError, match=message):
        Tracker(TASK).update(bad)


def test_a_silent_robot_gives_up_its_place_but_a_live_one_does_not():
    tracker = Tracker(TASK)
    failures((state(0.0, robot=str(i)) for i in range(limits.MAX_ROBOTS)), tracker)
    with pytest.raises(ExpexpError, match="limit"):
        tracker.update(state(1.0, robot="new"))
    assert tracker.update(state(61.0, robot="new"))


def test_a_detected_object_counts_before_a_remembered_namesake():
    seen = Entity("cup", (1, 0, 0), (0.1,) * 3)
    entities = replace(seen, position=(2, 0, 0), detected=False), seen
    (sample,) = Tracker(TASK).update(state(0, desired_object="cup", entities=entities))
    assert sample.features["object_distance"] == 1


def test_features_are_derived_from_the_state_and_unknown_where_it_is_silent():
    cup, milk = Entity("cup", (1, 0, 0), (0.1,) * 3), Entity("milk", (1, 0.3, 0), (0.1,) * 3)
    ghost = replace(milk, position=(1, 0.11, 0), detected=False)
    seen = state(0, desired_object="cup", entities=(cup, milk, ghost), signals={"scan_fit": inf})
    features = Tracker(TASK).update(seen)[0].features
    assert features["object_distance"] == 1
    assert features["nearest_object_gap"] == pytest.approx(0.2)
    assert features["move_status"] == 0
    assert all(isnan(features[name]) for name in ("scan_fit", "runstop", "grasp_status"))
