"""Simulated episodes on seeds that no shipped model was trained on."""

import atexit
import time
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from expexp_ros.sim.collection import collect, make_episode
from expexp_ros.sim.world.scenarios import SCENARIOS
from expexp_ros.sources.recording import Recorder
from expexp_ros.task.dataset import Conditions, LabelledEpisode, read_seed
from expexp_ros.task.events import Settings, State
from expexp_ros.task.state import TaskState

FIRST_SEED, CONDITIONS = 3_000_000, Conditions(tuple(SCENARIOS))
_TEMPORARY = TemporaryDirectory()
atexit.register(_TEMPORARY.cleanup)
FOLDER = Path(_TEMPORARY.name)


def dataset_files(seeds: int) -> list[Path]:
    """Each seed has an episode of every scenario."""
    return collect(FOLDER / "episodes", CONDITIONS, range(FIRST_SEED, FIRST_SEED + seeds))


def runs(seeds: int) -> list[LabelledEpisode]:
    return [run for path in dataset_files(seeds) for run in read_seed(path).runs]


@cache
def states(scenario: str, seed: int = FIRST_SEED) -> list[TaskState]:
    """Every state of one episode."""
    with make_episode(CONDITIONS, scenario, seed) as episode:
        return [tick.state for tick in episode.run()]


@cache
def recording(repeats: int) -> Path:
    """A folder as `record` writes it, with every scenario so many times."""
    recorder = Recorder(FOLDER / f"recording{repeats}", Settings())
    episodes = (states(scenario) for _ in range(repeats) for scenario in SCENARIOS)
    ticks = ((number, state) for number, episode in enumerate(episodes) for state in episode)
    for tick, (number, state) in enumerate(ticks):
        recorder.write(State(tick / 10, replace(state, stamp=tick / 10, episode_id=str(number))))
    recorder.end()
    return recorder.path.parent


def cpu_seconds(work: Callable[[], Any], repeats: int = 1) -> float:
    """The least of some tries."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)
