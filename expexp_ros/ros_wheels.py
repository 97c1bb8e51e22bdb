"""Where the community wheels of ROS 2 exist. setup.py runs this file, so it imports no library."""

import platform
import sys
import sysconfig

PYTHONS = ("3.12", "3.13", "3.14")
"""The versions that rclpy has a build for."""


def describe_lack() -> str | None:
    """Why this Python cannot have the wheels, or None if it can."""
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        return "the ROS wheels are for Linux x86-64 only"
    version = sysconfig.get_python_version()
    if sysconfig.get_config_var("Py_GIL_DISABLED"):
        version += " (free-threaded)"
    if version not in PYTHONS:
        return f"the ROS wheels need Python {PYTHONS[0]} to {PYTHONS[-1]}, and this is {version}"
    return None
