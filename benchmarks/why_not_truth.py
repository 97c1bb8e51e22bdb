"""Train every agent from three seeds, with and without slip, and tabulate the scores.

Seed 0 without slip is what ships. Finished models and scores in FOLDER are not made again.
"""

import json
import time
from collections.abc import Iterable
from pathlib import Path
from statistics import mean
from typing import Annotated

import torch
import typer

from expexp_ros.agents.trainers import import_trainer
from expexp_ros.evaluation.why_not.evaluate import evaluate
from expexp_ros.evaluation.why_not.tally import Scores
from expexp_ros.progress import ignore
from expexp_ros.why_not.registry import SHIPPED


def score(folder: Path, name: str, seed: int, slip: float) -> Scores:
    model = folder / f"{name}-{seed}-{slip}"
    seconds = model / "seconds.json"
    scores = model / "scores.json"
    if not seconds.exists():
        start = time.process_time()
        import_trainer(name)(model, seed, slip, 1.0, ignore)
        seconds.write_text(json.dumps(time.process_time() - start))
    if not scores.exists():
        scores.write_text(json.dumps(evaluate(name, model)))
    training = {"value": json.loads(seconds.read_text()), "count": 1}
    return json.loads(scores.read_text()) | {"training, CPU seconds": training}


def cell(measure: str, runs: Iterable[Scores]) -> str:
    """The mean, the range over the seeds, and the number of cases in all."""
    found = [run[measure] for run in runs if measure in run]
    if not found:
        return ""
    unit, digits = {"source": (1, 3), "training,": (1, 0)}.get(measure.split()[0], (100, 1))
    values = [unit * one["value"] for one in found]
    middle, low, high = (f"{pick(values):.{digits}f}" for pick in (mean, min, max))
    return f"{middle} ({low} to {high}), n={sum(one['count'] for one in found)}"


def main(
    folder: Path,
    agent: Annotated[list[str] | None, typer.Option()] = None,
    seeds: Annotated[int, typer.Option(ge=1)] = 3,
) -> None:
    torch.set_num_threads(1)
    for name in agent or SHIPPED:
        slips = (0.0,) if name == "crafter" else (0.0, 0.1)
        columns = [[score(folder, name, seed, slip) for seed in range(seeds)] for slip in slips]
        print(f"\n| {name} |", *(f"slip {slip:.0%} |" for slip in slips))
        print("|---" * (len(slips) + 1) + "|")
        for measure in columns[0][0]:
            print(f"| {measure} |", *(f"{cell(measure, runs)} |" for runs in columns), flush=True)


if __name__ == "__main__":
    typer.run(main)
