"""Nodes as processes of their own, and a client that times them."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import psutil
import rclpy
from rclpy.executors import SingleThreadedExecutor

from expexp_ros.nodes.bringup.supervisor import ros_arguments

PACE = 0.02
"""Seconds of rest before each timed message, so that no cache is warmer than on a robot."""


class Bench:
    def __init__(self) -> None:
        self.node = rclpy.create_node("bench")
        self.executor = SingleThreadedExecutor()
        self.executor.add_node(self.node)
        self.processes: list[psutil.Popen] = []

    def start_bare(self, kind: str) -> psutil.Popen:
        return self._start("benchmarks.speed.bare", kind)

    def start_node(self, name: str, **parameters: str) -> psutil.Popen:
        arguments = [*ros_arguments(parameters, {}), "--log-level", "warn"]
        return self._start("expexp_ros.nodes.program", name, str(os.getpid()), *arguments)

    def until(self, done: Callable[[], object]) -> None:
        deadline = time.monotonic() + 90
        while not done():
            if time.monotonic() > deadline:
                raise TimeoutError
            self.executor.spin_once(timeout_sec=0.1)

    def milliseconds(self, send: Callable[[], Callable[[], object]]) -> float:
        """From calling `send` until the condition that it returns holds."""
        time.sleep(PACE)
        start = time.perf_counter()
        self.until(send())
        return 1000 * (time.perf_counter() - start)

    def start(self, *command: str, **options: Any) -> psutil.Popen:
        self.processes.append(psutil.Popen(command, **options))
        return self.processes[-1]

    def _start(self, *module: str) -> psutil.Popen:
        return self.start(sys.executable, "-m", *module)


@contextmanager
def bench() -> Iterator[Bench]:
    rclpy.init()
    made = Bench()
    try:
        yield made
    finally:
        for process in made.processes:
            if process.poll() is None:
                process.kill()
            process.wait()
        made.node.destroy_node()
        rclpy.shutdown()
