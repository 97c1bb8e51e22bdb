"""Going back to a step, on a page that refreshes while the person's input is on its way."""

from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest

from expexp_ros.viewer.asking import Asking

CHOICE = SimpleNamespace(action="west", valid=("east", "west"))


@pytest.fixture
def desk():
    made = MagicMock()
    made.story.choices = dict.fromkeys(range(6), CHOICE)
    return made


def test_a_refresh_does_not_erase_the_step_that_a_person_has_just_set(desk):
    asking, slider = Asking(desk, MagicMock()), desk.gui.add_slider.return_value
    asking.refresh()
    assert slider.value == 5
    slider.value = 0
    asking.refresh()
    assert slider.value == 0


def test_the_slider_follows_the_robot_and_returns_to_it(desk):
    asking, slider = Asking(desk, MagicMock()), desk.gui.add_slider.return_value
    asking.refresh()
    desk.story.choices[6] = CHOICE
    asking.refresh()
    assert slider.value == 6
    asking.step = slider.value = 2
    asking.follow()
    asking.refresh()
    assert slider.value == 6
