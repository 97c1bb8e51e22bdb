"""Time the failure model and the simulation from Python, each beside a baseline.

    python benchmarks/failure.py

Times are CPU seconds of this process, with one torch thread.
"""

from time import process_time

import mujoco
import torch

from expexp_ros.failure.examples import failure_examples
from expexp_ros.failure.explainer import Explainer
from expexp_ros.sim import mjcf
from expexp_ros.sim.collection import make_episode, run_episode
from expexp_ros.sim.scenarios import SCENARIOS
from expexp_ros.task.dataset import Conditions, Run

SEEDS, PLAIN, BARE_STEP = range(3_000_000, 3_000_005), Conditions(()), 0.004


def time_collecting() -> list[Run]:
    """Against stepping the same worlds, with a robot at rest, for the same simulated time."""
    run_episode(PLAIN, "none", SEEDS[0])
    start = process_time()
    runs = [run_episode(PLAIN, scenario, seed) for seed in SEEDS for scenario in SCENARIOS]
    failed = [run for run in runs if run.failed_action]
    ours, bare, simulated = process_time() - start, 0.0, 0.0
    for run in runs:
        with make_episode(PLAIN, run.scenario, run.seed) as episode:
            model, data = mjcf.build_model(episode.setting.scene)
            seconds = (run.window[-1] if run.window else list(episode.run())[-1].state).stamp
        model.opt.timestep, start = BARE_STEP, process_time()
        mujoco.mj_step(model, data, round(seconds / BARE_STEP))
        bare, simulated = bare + process_time() - start, simulated + seconds
    print(f"Collecting {len(runs)} episodes: {ours:.1f} s, {simulated / ours:.0f}x real time")
    print(f"Bare MuJoCo, 4 ms steps: {bare:.1f} s; collecting takes {ours / bare:.2f}x that")
    return failed


def time_explaining(runs: list[Run]) -> None:
    explainer = Explainer.load()
    samples = [example.sample for example in failure_examples(explainer.task, runs)]
    explainer.explain(samples)
    for repeats in (2, 20):
        many, start = samples * repeats, process_time()
        for sample in many:
            explainer.explain([sample])
        singly, start = process_time() - start, process_time()
        explainer.explain(many)
        together = process_time() - start
        print(
            f"Explaining {len(many)} failures: {1e3 * singly / len(many):.2f} ms each one at a "
            f"time, {1e3 * together / len(many):.2f} ms together ({singly / together:.1f}x)"
        )


if __name__ == "__main__":
    torch.set_num_threads(1)
    time_explaining(time_collecting())
