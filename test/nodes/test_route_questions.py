"""The monitor answers "why not that way?" from what a navigating robot publishes."""

import pytest

pytest.importorskip("rclpy")

from geometry_msgs.msg import Point, PoseStamped, PoseWithCovarianceStamped
from nav_msgs.msg import OccupancyGrid, Path
from visualization_msgs.msg import MarkerArray

from expexp_ros.nodes.support import qos
from expexp_ros.srv import ExplainWhyNot
from test.navigation.floors import RESOLUTION, box, cheapest, inflated, two_rooms
from test.nodes.servers import LightServer

PLACES = "version: 1\nplaces:\n  the hatch: {point: [4, 1.5]}\n"


def on_map(message):
    message.header.frame_id = "map"
    return message


def grid_to_ros(cells):
    message = on_map(OccupancyGrid(data=cells.ravel().tolist()))
    message.info.height, message.info.width = cells.shape
    message.info.resolution = RESOLUTION
    return message


def test_the_monitor_answers_about_a_costmap(client, typed, tmp_path):
    walls = two_rooms((1.5, 1.2), (5.0, 1.2))
    costs = inflated(walls | box(3.7, 1.0, 4.0, 2.0))
    plan = on_map(Path())
    for x, y in cheapest(costs, (2.0, 1.5), (6.0, 1.5)).tolist():
        plan.poses.append(PoseStamped())
        plan.poses[-1].pose.position = Point(x=x, y=y)
    pose = on_map(PoseWithCovarianceStamped())
    pose.pose.pose.position = Point(x=2.0, y=1.5)
    messages = {"map": grid_to_ros(100 * walls), "amcl_pose": pose, "plan": plan}
    messages["global_costmap/costmap"] = grid_to_ros(costs)
    publishers = {
        topic: client.node.create_publisher(type(message), topic, qos.LATEST)
        for topic, message in messages.items()
    }
    LightServer(client, "follow_path")
    markers = client.listen(MarkerArray, "path_markers", qos.LATEST)
    (tmp_path / "places.yaml").write_text(PLACES)
    monitor = client.command("monitor", "--places", tmp_path / "places.yaml", env=typed)
    client.until(lambda: all(each.get_subscription_count() for each in publishers.values()))
    assert not client.node.count_services(f"{client.namespace}/explain_why_not")

    def ask(**fields):
        return client.call(ExplainWhyNot, "explain_why_not", **fields)

    client.node.create_timer(0.1, lambda: [publishers[t].publish(m) for t, m in messages.items()])
    client.until(lambda: ask(place_name="hatch").success and markers)
    said = ask(route=[Point(x=3.0, y=1.5), Point(x=5.0, y=1.5)])
    assert (said.verdict, said.cause, said.basis) == ("would_get_stuck", "obstacles", "costmap")
    assert "at the hatch, about two metres ahead of me" in said.text
    assert {"agent_path", "user_path"} <= {marker.ns for marker in markers[-1].markers}
    assert "one place or one route" in ask(actions=["north"]).message
    assert "Unknown robot" in ask(place_name="hatch", robot_id="nobody").message

    asking = client.command("why-not", "--place", "4,5")
    client.until(lambda: asking.popen.poll() is not None)
    assert asking.output == "That is the way I am going.\n"

    client.node.create_service(ExplainWhyNot, "explain_why_not", lambda _, response: response)
    name = f"{client.namespace}/explain_why_not"
    offered = client.node.get_service_names_and_types_by_node
    client.until(lambda: name not in dict(offered("monitor", client.namespace)))
    monitor.interrupt()
