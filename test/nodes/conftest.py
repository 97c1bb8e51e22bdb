"""Real nodes as processes, and a separate rclpy client to talk to them."""

import ctypes
import os
import signal
import subprocess
import sys
import time
from contextlib import closing, suppress
from itertools import count
from pathlib import Path

import psutil
import pytest

PATIENCE = 90.0
"""Seconds. Tests wait for conditions, so this matters only when one fails."""
NUMBERS = count()
HERE = Path(__file__).parent


def wait_until(condition, what, spin=lambda: time.sleep(0.05)):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}"
        spin()
    return result


class Process:
    """A command in a session of its own, with its output in a file."""

    def __init__(self, command, log, **options):
        self._log = log
        with log.open("w") as file:
            self.popen = subprocess.Popen(
                list(map(str, command)),
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=subprocess.STDOUT,
                start_new_session=True,
                **options,
            )

    @property
    def output(self):
        return self._log.read_text()

    def wait_for(self, text):
        wait_until(lambda: text in self.output or self.popen.poll() is not None, repr(text))
        assert text in self.output

    def children(self):
        return psutil.Process(self.popen.pid).children(recursive=True)

    def child(self, word):
        return next(
            child for child in self.children() if any(Path(w).name == word for w in child.cmdline())
        )

    def suspend(self):
        self.popen.send_signal(signal.SIGSTOP)

    def resume(self):
        self.popen.send_signal(signal.SIGCONT)

    def wait(self):
        return self.popen.wait(PATIENCE)

    def interrupt(self):
        """Press Ctrl-C, and see it end well and leave nothing behind."""
        children = self.children()
        os.killpg(self.popen.pid, signal.SIGINT)
        assert self.wait() == 0, self.output
        assert "Traceback" not in self.output
        assert not [child for child in children if child.is_running()]

    def kill(self):
        if self.popen.poll() is None:
            for process in [self.popen, *self.children()]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            self.popen.wait()


class Client:
    """A node in a namespace of its own, which keeps tests apart."""

    def __init__(self, folder):
        import rclpy
        from rclpy.executors import SingleThreadedExecutor

        self.namespace, self._folder = f"/test{next(NUMBERS)}", folder
        self.node = rclpy.create_node("client", namespace=self.namespace)
        self.executor = SingleThreadedExecutor()
        self.executor.add_node(self.node)
        self._processes, self._clients = [], {}

    def run(self, *command, **options):
        log = self._folder / f"process{next(NUMBERS)}.log"
        self._processes.append(Process(command, log, **options))
        return self._processes[-1]

    def command(self, *arguments, **options):
        """Start `expexp-ros` in this namespace."""
        return self.run("expexp-ros", *arguments, "--namespace", self.namespace, **options)

    def start_node(self, name, **parameters):
        from expexp_ros.nodes.bringup.supervisor import ros_arguments

        arguments = ros_arguments(parameters, {"namespace": self.namespace})
        return self.run(
            sys.executable, "-m", "expexp_ros.nodes.program", name, os.getpid(), *arguments
        )

    def until(self, condition, what="a condition"):
        def spin():
            assert not any(process.popen.poll() in (1, 2) for process in self._processes)
            self.executor.spin_once(timeout_sec=0.05)

        return wait_until(condition, what, spin)

    def spin_for(self, seconds):
        end = time.monotonic() + seconds
        self.until(lambda: time.monotonic() > end)

    def listen(self, kind, topic, qos=2000):
        """A list that fills with the topic's messages."""
        self.node.create_subscription(kind, topic, (heard := []).append, qos)
        return heard

    def listen_late(self, kind, topic):
        from expexp_ros.nodes.support.qos import HISTORY

        return self.listen(kind, topic, HISTORY)

    def publisher(self, kind, topic, qos=2000, subscribers=1):
        publisher = self.node.create_publisher(kind, topic, qos)
        self.until(
            lambda: publisher.get_subscription_count() >= subscribers, f"a reader of {topic}"
        )
        return publisher

    def call_async(self, kind, name, /, **fields):
        if name not in self._clients:
            self._clients[name] = self.node.create_client(kind, name)
        self.until(self._clients[name].service_is_ready, name)
        return self._clients[name].call_async(kind.Request(**fields))

    def call(self, kind, name, /, **fields):
        self.until((future := self.call_async(kind, name, **fields)).done, f"{name} to answer")
        return future.result()

    def health(self, node, fits):
        """Wait for a status of `node` on /diagnostics that fits."""
        from diagnostic_msgs.msg import DiagnosticArray

        heard, name = self.listen(DiagnosticArray, "/diagnostics"), f"{self.namespace}/{node}"

        def find():
            return next((s for m in heard for s in m.status if s.name == name and fits(s)), None)

        return self.until(find, f"the diagnostics of {node}")

    def close(self):
        from rclpy.action import ActionClient, ActionServer

        for process in self._processes:
            process.kill()
            print(process.popen.args, process.output, sep="\n")
        self.executor.shutdown()
        for waitable in list(self.node.waitables):
            if isinstance(waitable, ActionServer | ActionClient):
                waitable.destroy()  # They would outlive their node.
        self.node.destroy_node()


@pytest.fixture(scope="session")
def ros():
    rclpy = pytest.importorskip("rclpy")
    rclpy.init(signal_handler_options=rclpy.SignalHandlerOptions.NO)
    yield
    rclpy.shutdown()


@pytest.fixture
def client(ros, tmp_path):
    with closing(Client(tmp_path)) as made:
        yield made


@pytest.fixture(scope="module")
def shared_client(ros, tmp_path_factory):
    """For a system that the tests of one module share."""
    with closing(Client(tmp_path_factory.mktemp("system"))) as made:
        yield made


@pytest.fixture(scope="session")
def typed():
    """Build the test actions, and give the environment in which a process can import them."""
    build = HERE.parents[1] / "build" / "test_interfaces" / Path(sys.prefix).name
    prefixes = os.environ.get("AMENT_PREFIX_PATH", sys.prefix)
    options = [
        f"-DCMAKE_INSTALL_PREFIX={build}/install",
        f"-DCMAKE_INSTALL_RPATH={build}/install/lib",
    ]
    options += [
        f"-DPython3_EXECUTABLE={sys.executable}",
        "-DBUILD_TESTING=OFF",
        "-DCMAKE_INSTALL_MESSAGE=NEVER",
    ]
    environment = os.environ | {"AMENT_PREFIX_PATH": prefixes, "CMAKE_PREFIX_PATH": prefixes}
    for arguments in (
        ["-S", HERE / "interfaces", "-B", build, "-G", "Ninja", *options],
        ["--build", build, "--target", "install"],
    ):
        subprocess.run(["cmake", *arguments], check=True, env=environment)
    libraries = build / "install" / "lib"
    for library in libraries.glob("*typesupport*_c.so"):
        ctypes.CDLL(str(library))  # ROS looks these up by name, on a path that is fixed at start.
    sys.path.append(python := str(next(libraries.glob("python*/*-packages"))))
    paths = {"PYTHONPATH": python, "LD_LIBRARY_PATH": str(libraries)}
    return os.environ | {
        k: os.pathsep.join(filter(None, [v, os.environ.get(k)])) for k, v in paths.items()
    }
