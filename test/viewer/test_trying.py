"""Moving a thing after a finished run, with a simulator that is slow to answer."""

from unittest.mock import MagicMock

import pytest

from expexp_ros.viewer.desk import Reply
from expexp_ros.viewer.story import Run
from expexp_ros.viewer.trying import Trying


@pytest.fixture
def desk():
    made = MagicMock()
    made.story.run = Run(outcome="succeeded", seed=3, object="cup")
    return made


def press_move(desk):
    """Returns the controls, their note, and the function that hears the simulator's reply."""
    trying = Trying(desk, go_on=MagicMock())
    buttons = dict(call.args for call in desk.button.call_args_list)
    buttons["Move it"]()
    service, hear = desk.call.call_args.args
    assert service == "start_task"
    return trying, desk.gui.add_html.return_value, hear


def test_a_place_is_asked_for_only_once_the_new_scene_stands(desk):
    trying, note, hear = press_move(desk)
    assert not trying.moving
    assert "Now click" not in note.content
    hear(Reply(True, "Started."))
    assert trying.moving
    assert "Now click" in note.content


def test_a_scene_that_cannot_be_set_says_why(desk):
    trying, note, hear = press_move(desk)
    hear(Reply(False, "The robot does not answer."))
    assert not trying.moving
    assert "The robot does not answer." in note.content
