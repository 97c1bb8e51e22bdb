from math import pi

import numpy as np
import pytest

from expexp_ros.house.plan import load_house
from expexp_ros.sim import fetch
from expexp_ros.sim.objects import USUAL
from expexp_ros.sim.physics import start_physics
from expexp_ros.sim.robot.localization import Localizer
from expexp_ros.sim.robot.memory import Memory
from expexp_ros.sim.scene import Scene
from expexp_ros.sim.shapes import Pose
from expexp_ros.sim.world.sensors import RayCastSensors

HOUSE = load_house()
CUP = USUAL.fetchable[4]
CEREAL = USUAL.tableware[0]
TABLE = Scene(HOUSE, (), Pose()).table


def sensors_at_table(*placed, turn=0.0, noise=0.0, dead=0.0):
    items = tuple(item.standing_at(TABLE.point(*at), TABLE.stand[2]) for item, at in placed)
    robot = Pose.upright(*TABLE.stand[:2], fetch.BASE_HEIGHT, TABLE.stand[2] + turn)
    scene = Scene(HOUSE, items, robot, (0, 0, 0.38, *fetch.RESTING[3:-1], 0.75))
    sensors = RayCastSensors(scene, np.random.default_rng(0), noise, dead)
    sensors.update(start_physics("mujoco", scene).step(np.zeros(len(scene.joints))))
    return sensors


def names(sensors):
    return [detection.item.name for detection in sensors.detect()]


def test_a_thing_in_view_is_named_and_placed():
    (seen,) = sensors_at_table((CUP, (0.8, 0.1))).detect()
    assert (seen.item.name, seen.share) == ("cup", 1.0)
    assert seen.item.pose.position[:2] == pytest.approx((0.8, 0.1), abs=0.003)


def test_a_thing_behind_the_robot_is_not_seen():
    assert names(sensors_at_table((CUP, (0.8, 0.0)), turn=pi)) == []


def test_a_hidden_thing_is_not_seen():
    assert names(sensors_at_table((CUP, (0.8, 0.0)), (CEREAL, (0.71, 0.0)))) == ["cereal box"]


def test_a_mostly_hidden_thing_shows_without_a_name():
    assert names(sensors_at_table((CUP, (0.8, 0.09)), (CEREAL, (0.71, 0.0)))) == ["", "cereal box"]


def test_a_dead_camera_sees_nothing():
    sensors = sensors_at_table((CUP, (0.8, 0.0)), dead=1.0)
    assert (names(sensors), sensors.valid_share()) == ([], 0)


def test_frames_miss_and_invent_things_but_memory_confirms_only_real_ones():
    sensors = sensors_at_table((CUP, (0.8, 0.0)), noise=2.0)
    memory = Memory([])
    frames = [sensors.detect() for _ in range(40)]
    assert {0, 1, 2} == {len(frame) for frame in frames}
    for frame in frames:
        memory.add(frame)
    assert [entity.name for entity in memory.entities if entity.detected] == ["cup"]


@pytest.mark.parametrize(("error", "found"), [((0.05, -0.04, 0.03), True), ((0, 0, 1.0), False)])
def test_the_laser_mends_a_small_pose_error_and_shows_a_large_one(error, found):
    sensors = sensors_at_table((CUP, (0.8, 0.0)), noise=1.0)
    localizer = Localizer(HOUSE, tuple(np.add(TABLE.stand, error)), np.random.default_rng(0), 1.0)
    for _ in range(10):
        localizer.match(sensors.scan(), correct=True)
    assert np.allclose(localizer.pose, TABLE.stand, atol=0.015) == found
    assert (localizer.fit > 0.8) == found
