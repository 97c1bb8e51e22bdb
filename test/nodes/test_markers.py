"""What RViz and Foxglove get, and the services behind the page."""

import pytest
import yaml

pytest.importorskip("rclpy")

from geometry_msgs.msg import Point
from std_msgs.msg import String
from visualization_msgs.msg import MarkerArray

from expexp_ros import msg
from expexp_ros.house.plan import load_house
from expexp_ros.nodes.support.markers import figures_from_ros
from expexp_ros.nodes.support.scene_topics import transforms_to_ros
from expexp_ros.resources import CONFIG
from expexp_ros.sim.episode import Episode
from expexp_ros.srv import ExplainWhyNot, StartTask
from expexp_ros.viewer.scenery import draw_house


def test_every_topic_of_the_rviz_configuration_is_drawn(client):
    rviz = yaml.safe_load((CONFIG / "expexp_ros.rviz").read_text())["Visualization Manager"]
    *arrays, robot = rviz["Displays"]
    topics = [display["Topic"]["Value"] for display in arrays]
    heard = {topic: client.listen_late(MarkerArray, topic) for topic in topics}
    description = client.listen_late(String, robot["Description Topic"]["Value"])
    said = client.listen_late(msg.FailureExplanation, "failure_explanation")
    options = "--scenario", "occluded", "--simulator", "mujoco", "--real-time-factor", 50
    demo = client.command("demo", *options, "--port", 0)
    client.until(lambda: said and description)

    def ask():
        """At this pace the run can be over before the why-not node has heard its first choice."""
        reply = client.call(ExplainWhyNot, "explain_why_not", step=0, place=[Point(x=0.75, y=0.75)])
        return "no choice yet" not in reply.message and reply

    answer = client.until(ask, "the why-not node to hear a choice")
    assert answer.success, answer.message
    assert (0.75, 0.75) in [(point.x, point.y) for point in answer.user_path.points]

    def figures(topic):
        return figures_from_ros(heard[topic][-1]) if heard[topic] else []

    client.until(lambda: all(map(figures, topics)), "all markers")
    frames = {m.header.frame_id for topic in topics for m in heard[topic][-1].markers}
    assert frames == {rviz["Global Options"]["Fixed Frame"]}
    assert [f.pose for f in figures("house_markers")] == [f.pose for f in draw_house(load_house())]
    assert said[0].culprit in [figure.text for figure in figures("scene_markers")]
    words, *marks = figures("explanation_markers")
    assert said[0].text in words.text
    assert said[0].culprit in [mark.text for mark in marks]
    assert {"agent_path", "user_path"} < {figure.group for figure in figures("path_markers")}
    assert 'name="base_link"' in description[0].data

    viewer = demo.child("viewer")
    viewer.suspend()
    assert client.call(StartTask, "start_task", scenario="too_far", seed=1).success
    client.until(lambda: said[-1].cause == "too_far", "an explanation while the viewer hangs")
    viewer.resume()
    demo.interrupt()


def test_the_transforms_form_one_tree_from_the_map():
    scene = Episode(load_house(), "none", "cup", 0).scene
    transforms = transforms_to_ros(scene, 1.0)
    frames = {"map"}
    for transform in transforms:
        assert transform.header.frame_id in frames
        frames.add(transform.child_frame_id)
    assert transforms[0].transform.translation.x == scene.robot.position[0]
