"""Going back to a step, on a page that refreshes while the person's input is on its way."""

from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest

from expexp_ros.viewer.why_not_panel import WhyNotPanel

CHOICE = SimpleNamespace(action="west", valid=("east", "west"))


@pytest.fixture
def context():
    made = MagicMock()
    made.view_model.choices = dict.fromkeys(range(6), CHOICE)
    return made


def test_a_refresh_does_not_erase_the_step_that_a_person_has_just_set(context):
    panel = WhyNotPanel(context, MagicMock())
    slider = context.gui.add_slider.return_value
    panel.refresh()
    assert slider.value == 5
    slider.value = 0
    panel.refresh()
    assert slider.value == 0


def test_the_slider_follows_the_robot_and_returns_to_it(context):
    panel = WhyNotPanel(context, MagicMock())
    slider = context.gui.add_slider.return_value
    panel.refresh()
    context.view_model.choices[6] = CHOICE
    panel.refresh()
    assert slider.value == 6
    panel.step = slider.value = 2
    panel.follow()
    panel.refresh()
    assert slider.value == 6
