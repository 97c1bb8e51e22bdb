"""The commands, as processes: how soon help comes, and how time and memory grow with the input."""

import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.speed import workload
from benchmarks.speed.row import Row
from benchmarks.speed.workload import FIRST_SEED, FOLDER
from expexp_ros.logs.recording import Recorder
from expexp_ros.monitor.events import Settings, State
from expexp_ros.sim.scenarios import SCENARIOS

EXAMPLES = Path(__file__).parents[2] / "examples"
PROBE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
"""A small process in between, since a child counts its parent's memory as its own."""
COMMANDS: dict[str, Callable[[int], list]] = {
    "`collect`, 26 episodes": lambda n: [
        "collect",
        "--seeds",
        2 * n,
        "--first-seed",
        FIRST_SEED,
        "--out",
        f"new{n}",
        "--jobs",
        1,
    ],
    "`train failure`, 65 episodes": lambda n: ["train", "failure", f"dataset{n}", "--out", "model"],
    "`evaluate failure`, 65 episodes": lambda n: ["evaluate", "failure", f"dataset{n}"],
    "`explain`, a recording of 13 episodes": lambda n: ["explain", f"recording{n}"],
    "`explain --html`, the same": lambda n: ["explain", f"recording{n}", "--html", "report.html"],
    "`init`, 48 bags": lambda n: ["init", f"bags{n}", "--labels", f"bags{n}/labels.csv"],
    "`train failure`, 48 bags": lambda n: [
        *("train", "failure", f"bags{n}", "--labels", f"bags{n}/labels.csv", "--out", "hoist"),
        *("--task", EXAMPLES / "hoist_task.yaml"),
    ],
    "`explain`, 48 bags": lambda n: ["explain", f"bags{n}", "--model", "hoist"],
    "`train agent house --effort 0.2`": lambda n: ["train", "agent", "house", "--effort", 0.2 * n],
    "`evaluate agent house --size 0.1`": lambda n: [
        "evaluate",
        "agent",
        "house",
        "--size",
        0.1 * n,
    ],
}


def measure() -> Iterator[Row]:
    pair = [sys.executable, "-c", "import numpy"], ["expexp-ros", "--help"]
    times = np.median([[_run(command)[0] for command in pair] for _ in range(15)], 0)
    yield Row("`expexp-ros --help`", "importing numpy", *1000 * times, "ms", within=3)
    for scale in 1, 10:
        _write_inputs(scale)
    for work, arguments in COMMANDS.items():
        (time_1, memory_1), (time_10, memory_10) = (
            _run(["expexp-ros", *arguments(n)]) for n in (1, 10)
        )
        yield Row(f"{work}, tenfold", "as named", time_1, time_10, "s", within=10)
        yield Row("... its memory", "as named", memory_1, memory_10, "MB", within=10)


def _write_inputs(scale: int) -> None:
    (dataset := FOLDER / f"dataset{scale}").mkdir()
    for file in workload.dataset_files(5 * scale):
        shutil.copy(file, dataset)
    recorder = Recorder(FOLDER / f"recording{scale}", Settings())
    episodes = (workload.states(scenario) for _ in range(scale) for scenario in SCENARIOS)
    ticks = ((number, state) for number, states in enumerate(episodes) for state in states)
    for tick, (number, state) in enumerate(ticks):
        recorder.write(State(tick / 10, replace(state, stamp=tick / 10, episode_id=str(number))))
    recorder.end()
    _run([sys.executable, EXAMPLES / "hoist.py", "bags", f"bags{scale}", "--each", 12 * scale])


def _run(command: list) -> tuple[float, float]:
    """Wall-clock seconds, and the most memory in MB."""
    probe = [sys.executable, "-c", PROBE, *map(str, command)]
    seconds, kilobytes = map(float, subprocess.check_output(probe, cwd=FOLDER).split())
    return seconds, kilobytes / 1000
