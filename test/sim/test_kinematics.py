"""The closed forms, against MuJoCo's forward kinematics and the Fetch's published figures."""

import mujoco
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from transforms3d.euler import euler2mat

from expexp_ros.house.plan import load_house
from expexp_ros.sim import fetch, mjcf
from expexp_ros.sim.kinematics import camera_pose, furthest_reach, solve_arm
from expexp_ros.sim.scene import Scene
from expexp_ros.sim.shapes import Pose

MODEL, DATA = mjcf.build_model(Scene(load_house(), (), Pose()))


def pose_of(link, offset, joints):
    DATA.qpos[mjcf.JOINT_QPOS] = joints
    mujoco.mj_kinematics(MODEL, DATA)
    rotation = DATA.body(link).xmat.reshape(3, 3)
    return DATA.body(link).xpos + rotation @ offset, rotation


def gripper(joints):
    return pose_of("wrist_roll", (fetch.GRIPPER_LENGTH, 0, 0), joints)


def test_the_robot_has_the_published_dimensions():
    zeros = np.zeros(len(fetch.JOINTS))
    assert gripper(zeros)[0] == pytest.approx((1.1281, 0, 0.78601), abs=1e-4)
    assert camera_pose(zeros)[0] == pytest.approx((0.16378, 0, 1.06093), abs=1e-4)


@given(
    st.tuples(st.floats(0.5, 0.9), st.floats(-0.4, 0.4), st.floats(0.7, 1.1)),
    st.floats(-1, 1),
    st.floats(0.5, 1.57),
)
def test_a_solution_puts_the_gripper_where_it_was_asked(point, yaw, pitch):
    arm = solve_arm(np.array(point), yaw, pitch, 0.38)
    assume(arm is not None)
    position, rotation = gripper([0, 0, 0.38, *arm, 0, 0, 0, 0])
    assert position == pytest.approx(point, abs=1e-5)
    assert rotation == pytest.approx(euler2mat(yaw, pitch, 0, "rzyx"), abs=1e-5)


def test_the_stated_reach_is_where_solutions_end():
    reach = furthest_reach(0.8, 1.0, 0.38)
    assert solve_arm(np.array([reach - 0.001, 0, 0.8]), 0, 1.0, 0.38) is not None
    assert solve_arm(np.array([reach + 0.001, 0, 0.8]), 0, 1.0, 0.38) is None


@given(st.floats(0, 0.38), st.floats(-1.5, 1.5), st.floats(-0.7, 1.4))
def test_the_camera_is_on_the_head(torso, pan, tilt):
    joints = np.array([0, 0, torso, *[0] * 9, pan, tilt])
    expected = pose_of("head_tilt", fetch.CAMERA_OFFSET, joints)
    for found, due in zip(camera_pose(joints), expected, strict=True):
        assert found == pytest.approx(due, abs=1e-5)
