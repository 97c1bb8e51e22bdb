"""Training until the model is as accurate as the `paper` design, on the same failures."""

import time
from collections.abc import Iterator

from benchmarks.speed import workload
from benchmarks.speed.row import Row
from expexp_ros.evaluation.failure.metrics import score
from expexp_ros.failure.diagnosers.gru.design import DESIGNS, Design
from expexp_ros.failure.diagnosers.gru.examples import failure_examples
from expexp_ros.failure.diagnosers.gru.training import train
from expexp_ros.task.spec import load_task

TRAINING_SEEDS, TEST_SEEDS = 40, 10


def measure() -> Iterator[Row]:
    """The number of updates is doubled from 25 until it is enough, and every try is counted."""
    task, runs = load_task(), workload.runs(TRAINING_SEEDS + TEST_SEEDS)
    parts = [
        [r for r in runs if (r.seed < workload.FIRST_SEED + TRAINING_SEEDS) == k] for k in (1, 0)
    ]

    def attempt(design: Design) -> tuple[float, float]:
        seen, unseen = (failure_examples(task, part, truth=design.uses_truth) for part in parts)
        start = time.process_time()
        model = train(task, seen, design)
        return time.process_time() - start, score(model, unseen).exact_match

    (baseline, goal), spent = attempt(DESIGNS["paper"]), 0.0
    for steps in (25 * 2**doublings for doublings in range(7)):
        seconds, reached = attempt(
            DESIGNS["default"].model_copy(update={"min_steps": steps, "max_steps": steps})
        )
        spent += seconds
        if reached >= goal:
            break
    work = f"Training the failure model, to {reached:.0%} exact match"
    yield Row(work, f"the `paper` design, to {goal:.0%}", baseline, spent, "s", faster=10)
