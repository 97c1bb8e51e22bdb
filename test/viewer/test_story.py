"""What the page makes of the topics."""

from expexp_ros.task.explanation import Explanation
from expexp_ros.task.spec import load_task
from expexp_ros.task.state import ActionState, Status, TaskState
from expexp_ros.viewer.story import MAX_FAILURES, Failure, Story


def state(robot, *actions):
    return TaskState(0.0, robot, "1", "cup", actions=actions)


def test_silence_shows_unless_the_robot_is_paused(monkeypatch):
    clock, story = [0.0], Story()
    monkeypatch.setattr("time.monotonic", lambda: clock[0])
    assert story.liveness()[0] == "waiting"
    story.hear_state(state("a"))
    assert story.liveness()[0] == "live"
    clock[0] = 10.0
    story.hear_watcher("failure_explainer", None)
    assert story.liveness() == ("silent", "The robot has been silent for 10 s")
    story.hear_pause(True)
    assert story.liveness()[0] == "paused"
    clock[0] = 20.0
    story.hear_pause(False)
    assert story.liveness() == ("silent", "The robot's explainer has been silent for 10 s")


def test_the_steps_are_those_of_the_robot_that_failed():
    story = Story(load_task())
    failed = state("b", ActionState("detect", Status.FAILED), ActionState("open_door"))
    story.hear_state(state("a"))
    story.hear_state(failed)
    assert story.steps() == []
    story.standing = [Failure(Explanation(0, "b", "1", "id", "detect", "…"), "model")]
    story.hear_state(failed)
    story.hear_state(state("a"))
    assert story.steps() == [("Find the cup", "failed"), ("open door", "idle")]


def test_the_list_of_failures_is_bounded_and_leaves_out_the_current_one():
    story = Story()
    for number in range(100):
        story.hear_failure(said := Explanation(0, "", "", str(number), "", ""), "code")
    story.standing = [Failure(said, "code")]
    listed = [int(one.said.failure_id) for one in story.earlier]
    assert listed == list(range(98, 99 - MAX_FAILURES, -1))
