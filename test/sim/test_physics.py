"""The contract that every physics engine keeps."""

import signal
import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from expexp_ros.errors import ExpexpError
from expexp_ros.house.plan import load_house
from expexp_ros.sim import fetch, physics
from expexp_ros.sim.hardware import TICK
from expexp_ros.sim.kinematics import solve_arm, to_wheels
from expexp_ros.sim.objects import USUAL
from expexp_ros.sim.physics import choose_simulator, find_gazebo, start_physics
from expexp_ros.sim.scene import Scene
from expexp_ros.sim.shapes import Pose

EMPTY = Scene(load_house(), (), Pose.upright(1.5, 3.0, fetch.BASE_HEIGHT))
MILK = USUAL.fetchable[0]
CUP = USUAL.fetchable[4]


def hold(engine, targets, seconds, wheels=(0.0, 0.0), fingers=None):
    snapshot = engine.step(np.zeros(len(targets)))
    for _ in range(round(seconds / TICK)):
        command = np.clip(5 * (targets - snapshot.positions), -0.5, 0.5)
        command = command.clip(-fetch.MAX_SPEED, fetch.MAX_SPEED)
        command[fetch.WHEELS] = wheels
        if fingers is not None:
            command[fetch.FINGERS] = fingers
        snapshot = engine.step(command)
    return snapshot


def test_a_world_starts_as_its_scene_says_and_stays_so(simulator):
    scene = EMPTY.with_item(CUP.standing_at(EMPTY.table.point(0.8), 0.4))
    with closing(start_physics(simulator, scene)) as engine:
        now = hold(engine, np.array(scene.joints), 1.0).applied_to(scene)
    assert now.joints[2:] == pytest.approx(scene.joints[2:], abs=0.005)
    assert now.robot.values == pytest.approx(scene.robot.values, abs=0.003)
    assert now["cup"].pose.values == pytest.approx(scene["cup"].pose.values, abs=0.003)


@pytest.mark.parametrize(("twist", "end"), [((0.3, 0), (2.1, 3, 0)), ((0, 0.5), (1.5, 3, 1.0))])
def test_the_wheels_drive_the_base(simulator, twist, end):
    with closing(start_physics(simulator, EMPTY)) as engine:
        snapshot = hold(engine, np.array(EMPTY.joints), 2.0, to_wheels(*twist))
    assert snapshot.pose(0).planar == pytest.approx(end, abs=0.06)
    assert snapshot.velocities[fetch.WHEELS] == pytest.approx(to_wheels(*twist), rel=0.05)


def test_a_wall_stops_the_base(simulator):
    with closing(start_physics(simulator, EMPTY)) as engine:
        snapshot = hold(engine, np.array(EMPTY.joints), 4.0, to_wheels(-0.5, 0))
    assert 0.25 < snapshot.pose(0).position[0] < 0.4


def test_a_joint_stops_at_its_limit(simulator):
    targets = np.array(EMPTY.joints)
    targets[-1] = -2.0
    with closing(start_physics(simulator, EMPTY)) as engine:
        assert hold(engine, targets, 3.0).positions[-1] == pytest.approx(fetch.LOWER[-1], abs=0.03)


@pytest.mark.parametrize("item", [MILK, CUP], ids=["box", "cylinder"])
def test_friction_lifts_an_object_and_it_falls_when_let_go(simulator, item):
    table = EMPTY.table
    joints = np.array(EMPTY.joints)
    point = np.array([0.75, 0.0, table.height + item.height - 0.03])
    joints[fetch.TORSO] = 0.38
    joints[fetch.ARM] = solve_arm(point, 0.0, 1.5, 0.38)
    robot = Pose.upright(*table.stand[:2], fetch.BASE_HEIGHT, table.stand[2])
    scene = replace(EMPTY, robot=robot, joints=tuple(joints))
    scene = scene.with_item(item.standing_at(table.point(0.75)))
    resting = scene.items[0].pose.position[2]
    with closing(start_physics(simulator, scene)) as engine:
        closed = hold(engine, joints, 1.0, fingers=-0.05)
        joints[fetch.ARM] = solve_arm(point + np.array([0, 0, 0.05]), 0.0, 1.5, 0.38)
        lifted = hold(engine, joints, 1.5, fingers=(0.0, -0.05))
        released = hold(engine, joints, 1.5, fingers=0.05)
    assert closed.positions[fetch.FINGERS].sum() == pytest.approx(item.shape.size[0], abs=0.008)
    assert lifted.poses[1, 2] == pytest.approx(resting + 0.05, abs=0.008)
    assert released.poses[1, 2] < resting + 0.005


def test_ctrl_c_still_reaches_python(simulator, request):
    # A shell starts a background job with SIGINT ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    with closing(start_physics(simulator, EMPTY)) as engine:
        engine.step(np.zeros(len(EMPTY.joints)))
        with pytest.raises(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)


@pytest.mark.parametrize(
    ("command", "advice"), [(None, "not installed.*conda-forge"), ("gz", "no bindings")]
)
def test_an_absent_gazebo_says_how_to_get_it(monkeypatch, command, advice):
    monkeypatch.setattr(physics, "GAZEBO_RELEASES", ())
    monkeypatch.setattr(physics, "which", lambda _: command)
    assert choose_simulator("auto") == "mujoco"
    with pytest.raises(ExpexpError, match=advice):
        choose_simulator("gazebo")


def test_auto_takes_gazebo_where_it_is_installed():
    assert choose_simulator("auto") == ("gazebo" if physics.find_gazebo() else "mujoco")


@pytest.mark.skipif(not find_gazebo(), reason="Gazebo is not installed")
def test_gazebo_loads_after_torch():
    code = f"import torch, {', '.join(reversed(find_gazebo()))}"
    assert subprocess.call([sys.executable, "-c", code]) == 0
