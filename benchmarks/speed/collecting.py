"""Collecting episodes, against the physics alone and on more cores."""

import time
from collections.abc import Iterator

import mujoco

from benchmarks.speed import workload
from benchmarks.speed.row import Row
from benchmarks.speed.workload import CONDITIONS, FIRST_SEED
from expexp_ros.sim import mjcf
from expexp_ros.sim.collection import collect, make_episode
from expexp_ros.task.dataset import read_dataset

SEEDS, BARE_STEP = range(FIRST_SEED, FIRST_SEED + 30), 0.004


def measure() -> Iterator[Row]:
    """Wall-clock times, with the files written and the workers started."""
    one, two = (_collect(jobs) for jobs in (1, 2))
    runs, bare = read_dataset(workload.FOLDER / "jobs-1"), 0.0
    for run in runs:
        last = run.window[-1] if run.window else workload.states(run.scenario, run.seed)[-1]
        model, data = mjcf.build_model(make_episode(CONDITIONS, run.scenario, run.seed).scene)
        model.opt.timestep, start = BARE_STEP, time.perf_counter()
        mujoco.mj_step(model, data, round(last.stamp / BARE_STEP))
        bare += time.perf_counter() - start
    yield Row(
        f"Collecting {len(runs)} episodes", "bare MuJoCo steps of 4 ms", bare, one, "s", within=3
    )
    yield Row("The same on two cores", "one core", one, two, "s", faster=1.8)


def _collect(jobs: int) -> float:
    start = time.perf_counter()
    collect(workload.FOLDER / f"jobs-{jobs}", CONDITIONS, SEEDS, jobs)
    return time.perf_counter() - start
