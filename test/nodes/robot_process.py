"""A stack in mid-goal, which a test can kill: python robot_process.py NAMESPACE."""

import sys

import rclpy
from expexp_test_msgs.action import FollowPath, NavigateToPose
from rclpy.action import ActionClient, ActionServer
from rclpy.task import Future


async def run_for_ever(_):
    await Future()


rclpy.init()
node = rclpy.create_node("stack", namespace=sys.argv[1])
for kind, name in (NavigateToPose, "navigate_to_pose"), (FollowPath, "follow_path"):
    ActionServer(node, kind, name, run_for_ever)
    caller = ActionClient(node, kind, name)
    caller.wait_for_server()
    rclpy.spin_until_future_complete(node, caller.send_goal_async(kind.Goal()))
rclpy.spin(node)
