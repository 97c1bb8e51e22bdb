"""What is drawn is where the simulation has it."""

import mujoco
import numpy as np
import pytest

from expexp_ros.house.plan import load_house
from expexp_ros.sim import fetch, mjcf
from expexp_ros.sim.episode import Episode
from expexp_ros.sim.urdf import write_urdf
from expexp_ros.task.explanation import Explanation, Recovery
from expexp_ros.task.state import Entity
from expexp_ros.viewer.marks import mark_failure
from expexp_ros.viewer.scenery import draw_scene

THINGS = [
    Entity(name, (x, 0.0, 1.0), (0.1, 0.1, 0.2)) for x, name in enumerate(["cup", "jug", "bin"])
]


@pytest.fixture(scope="module")
def reaching():
    with Episode(load_house(), "none", "cup", 1) as episode:
        return next(t.scene for t in episode.run() if t.state.actions[5].attempt)


def test_each_shape_is_where_the_physics_has_it(reaching):
    model, data = mjcf.build_model(reaching)
    mujoco.mj_kinematics(model, data)
    for figure in draw_scene(reaching):
        apart = np.linalg.norm(data.geom_xpos - figure.pose.position, axis=1)
        turned = np.abs(data.geom_xmat - figure.pose.rotation.ravel()).max(1)
        assert (apart + turned).min() < 1e-4


def test_the_urdf_moves_as_the_simulated_robot_does(reaching):
    model, data = mjcf.build_model(reaching)
    mujoco.mj_kinematics(model, data)
    massive = '<mujoco><compiler boundmass="1" boundinertia="1"/></mujoco></robot>'
    urdf = mujoco.MjModel.from_xml_string(write_urdf().replace("</robot>", massive))
    described = mujoco.MjData(urdf)
    for name, value in zip(fetch.JOINT_NAMES, reaching.joints, strict=True):
        described.joint(name).qpos = value
    mujoco.mj_kinematics(urdf, described)
    for name in fetch.JOINTS:
        in_map = (
            reaching.robot.position + reaching.robot.rotation @ described.body(f"{name}_link").xpos
        )
        assert in_map == pytest.approx(data.body(name).xpos, abs=1e-4)


@pytest.mark.parametrize(
    ("text", "culprit", "target", "marked"),
    [
        ("The jug hides the cup.", "jug", "jug", ["cup", "jug"]),
        ("The cup is too far away.", "", "cup", ["cup"]),
        ("The bin is in my way.", "bin", "bin", ["bin"]),
        ("I am lost.", "", "robot", []),
    ],
)
def test_only_the_things_concerned_are_marked(text, culprit, target, marked):
    said = Explanation(0, "", "", "", "", text, culprit=culprit, recovery=Recovery(target=target))
    figures = mark_failure(said, "cup", THINGS, (7.0, 7.0, 0.0))
    assert [figure.text for figure in figures if figure.kind == "text"] == marked
    centres = [round(np.mean(figure.points, 0)[0]) for figure in figures if figure.points]
    assert centres == ([x for x, it in enumerate(THINGS) if it.name in marked] or [7])
