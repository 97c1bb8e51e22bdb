"""The commands that run beside a robot, or start one."""

import time
from collections.abc import Iterator
from functools import partial
from itertools import cycle, islice
from subprocess import DEVNULL, PIPE

from nav_msgs.msg import Odometry

from benchmarks.speed.process import growth, run
from benchmarks.speed.ros import Bench, bench
from benchmarks.speed.row import Row
from benchmarks.speed.workload import FIRST_SEED, FOLDER
from expexp_ros import msg
from expexp_ros.agents.runner import Runner
from expexp_ros.agents.seeds import SCORING_SEEDS
from expexp_ros.nodes.support import qos
from expexp_ros.nodes.support.conversions import agent_step_to_ros, odometry_to_ros
from expexp_ros.sim.physics import choose_simulator

MESSAGES, RATE = 1000, 1000
ALLOWED_SECONDS = 30


def measure() -> Iterator[Row]:
    for simulator in dict.fromkeys(["mujoco", choose_simulator("auto")]):
        work = f"`demo` on {simulator}, until its first explanation"
        yield Row(work, "allowed", ALLOWED_SECONDS, _first_explanation(simulator), "s", within=1)
    with bench() as ros:
        for command in "monitor", "record":
            work = f"`{command}`, {MESSAGES:,} odometry messages"
            yield from growth(work, partial(_watch, ros, command), "CPU s")
        ros.start_node("why_not")
        steps = ros.node.create_publisher(msg.AgentStep, "agent_step", qos.HISTORY)
        steps.publish(agent_step_to_ros(Runner("house", seed=SCORING_SEEDS.start).step(), 0.0))
        ros.until(steps.get_subscription_count)
        yield from growth("`why-not`, 4 actions", _ask)


def _first_explanation(simulator: str) -> float:
    with bench() as ros:
        options = "--simulator", simulator, "--scenario", "occluded", "--seed", str(FIRST_SEED)
        start = time.perf_counter()
        demo = ros.start("expexp-ros", "demo", *options, stdout=PIPE, text=True)
        next(line for line in demo.stdout if " because " in line)
        seconds = time.perf_counter() - start
        demo.terminate()
        demo.communicate()
    return seconds


def _watch(ros: Bench, command: str, scale: int) -> tuple[float, float]:
    """CPU seconds, start-up included, and MB at the end."""
    odometry = ros.node.create_publisher(Odometry, f"{command}{scale}/odom", qos.STREAM)
    namespace = "--namespace", f"{command}{scale}"
    node = ros.start("expexp-ros", command, *namespace, cwd=FOLDER, stdout=DEVNULL, stderr=DEVNULL)
    ros.until(odometry.get_subscription_count)
    start = time.monotonic()
    for number in range(scale * MESSAGES):
        time.sleep(max(start + number / RATE - time.monotonic(), 0))
        odometry.publish(odometry_to_ros(time.time(), (number / RATE, 0, 0), (1, 0)))
    time.sleep(1)
    cost = sum(node.cpu_times()[:2]), node.memory_info().rss / 1e6
    node.terminate()
    node.wait()
    return cost


def _ask(scale: int) -> tuple[float, float]:
    return run("expexp-ros", "why-not", *islice(cycle(["north", "south"]), 4 * scale))
