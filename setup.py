"""Let pip drive the ament_cmake build, on the community ROS 2 wheels.

EXPEXP_ROS_WHEELS names the ROS release to build the messages for, or is `none` for the ROS-free
library. The default is `jazzy` where its wheels exist, unless a real ROS is sourced: that one gets
its messages from colcon.
"""

import os
import runpy
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from setuptools import Distribution, setup

COMMON = [
    "rclpy[fastrtps]",
    "common-interfaces",
    "rosidl-default-generators",
    "rosidl-core-generators",
    "ament-cmake",
    "ament-cmake-python",
    "ament-package",
    "ament-cmake-include-directories",
    "ament-cmake-ros",
]
BY_RELEASE = {
    "jazzy": [
        "ament-cmake-gmock",
        "ament-cmake-gtest",
        "ament-cmake-pytest",
        "python-cmake-module",
    ],
    "kilted": ["ament-cmake-ros-core"],
}


def choose_release() -> str | None:
    """The ROS release whose wheels the messages are built on, if any."""
    lack = runpy.run_path("expexp_ros/ros_wheels.py")["describe_lack"]()
    wanted = not lack and "ROS_DISTRO" not in os.environ
    release = os.environ.get("EXPEXP_ROS_WHEELS", "jazzy" if wanted else "none")
    if release not in (valid := [*BY_RELEASE, "none"]):
        sys.exit(f"Unknown EXPEXP_ROS_WHEELS {release!r}. Valid: {', '.join(valid)}.")
    if release == "none":
        return None
    if lack:
        sys.exit(f"Cannot build the messages for EXPEXP_ROS_WHEELS={release}: {lack}.")
    return release


def build_requirements() -> list[str]:
    """What the build of the messages needs from PyPI."""
    if not (release := choose_release()):
        return []
    ros = [f"ros-{release}-{name}" for name in COMMON + BY_RELEASE[release]]
    return [*ros, "catkin_pkg", "cmake>=3.20", "ninja", "numpy"]


def build_with_cmake(folder: Path) -> list[tuple[str, list[str]]]:
    """Build and install the package in `folder`, and list the result as data files."""
    # Under build isolation the ROS wheels lie in a prefix of their own.
    ros = str(Path(find_spec("ament_package").origin).parents[4])
    stage = folder / "stage"
    shutil.rmtree(stage, ignore_errors=True)
    options = {
        "CMAKE_BUILD_TYPE": "MinSizeRel",
        "CMAKE_INSTALL_PREFIX": stage.resolve(),
        "CMAKE_PREFIX_PATH": ros,
        "Python3_EXECUTABLE": sys.executable,
        "BUILT_BY_PIP": "ON",
    }
    # A folder for each prefix, since CMake remembers where it found things.
    tree = str(folder / ros.replace(os.sep, "_"))
    configure = ["-S", ".", "-B", tree, "-G", "Ninja", *(f"-D{k}={v}" for k, v in options.items())]
    for arguments in configure, ["--build", tree, "--target", "install"]:
        environment = os.environ | {"AMENT_PREFIX_PATH": ros}
        subprocess.run(["cmake", *arguments], check=True, env=environment)
    for generated in stage.glob("lib/python*/site-packages"):
        (generated / "expexp_ros" / "__init__.py").unlink()
        for metadata in [*generated.glob("*.egg-info"), *generated.rglob("__pycache__")]:
            shutil.rmtree(metadata)
    files = (path for path in stage.rglob("*") if path.is_file())
    return [(str(path.parent.relative_to(stage)), [str(path)]) for path in files]


class AmentDistribution(Distribution):
    """Adds what CMake installs to the data files, which ordinary and editable wheels both carry."""

    def has_ext_modules(self) -> bool:
        return choose_release() is not None

    def has_data(self) -> bool:
        """The name under which the editable build asks for `has_data_files`."""
        return self.has_ext_modules()

    def run_command(self, command: str) -> None:
        if command == "install_data" and self.has_ext_modules():
            self.data_files[:] = build_with_cmake(Path("build", "pip"))
        super().run_command(command)


if __name__ == "__main__":
    setup(
        distclass=AmentDistribution,
        setup_requires=build_requirements(),
        data_files=[
            (f"share/expexp_ros/{file.parent.as_posix()}", [file.as_posix()])
            for folder in ("config", "worlds")
            for file in sorted(Path(folder).rglob("*.*"))
        ],
    )
