"""The simulated Fetch, or another agent, with the nodes that explain it."""

from launch import LaunchDescription

from expexp_ros.nodes.bringup import system
from expexp_ros.nodes.bringup.launching import describe


def generate_launch_description() -> LaunchDescription:
    return describe(system.ARGUMENTS, system.plan, system.discovery_environment)
