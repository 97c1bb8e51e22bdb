"""A person moves a thing."""

from math import nan

import pytest

from expexp_ros.errors import ExpexpError
from expexp_ros.house.plan import load_house
from expexp_ros.sim.episode import Episode


def finish(episode):
    for _ in episode.run():
        pass
    return episode.failed_action


def test_moving_the_culprit_away_mends_the_failure():
    with Episode(load_house(), "occluded", "milk", 0) as episode:
        assert finish(episode) == "detect"
        episode.move_thing(episode.setting.culprit, 0.75, 3.0)
        assert (finish(episode), episode.succeeded) == ("", True)
        with pytest.raises(ExpexpError, match="The task is done"):
            episode.move_thing("milk", 0.75, 2.0)


def test_a_refused_move_leaves_the_run_as_it_was():
    with Episode(load_house(), "none", "cup", 1) as episode:
        ticks = episode.run()
        scene = next(ticks).scene
        for name, place, message in [
            ("piano", (1.0, 1.0), "Valid: .*cup"),
            ("cup", (nan, 1.0), "not inside"),
            ("cup", (-5.0, 1.0), "not inside"),
            ("cup", scene["milk"].pose.position[:2], "no room"),
            ("cup", scene.robot.position[:2], "no room"),
        ]:
            with pytest.raises(ExpexpError, match=message):
                episode.move_thing(name, *place)
        next(tick for tick in ticks if tick.state.actions[4].attempt)
        with pytest.raises(ExpexpError, match="arm is moving"):
            episode.move_thing("milk", 0.75, 3.0)
        next(tick for tick in ticks if tick.state.actions[0].attempt == 2)
        with pytest.raises(ExpexpError, match="holding the cup"):
            episode.move_thing("cup", 0.75, 3.0)
        list(ticks)
        assert episode.succeeded
