"""Labelled examples from simulated runs."""

from collections.abc import Iterable

from expexp_ros.failure.training import Example
from expexp_ros.task.dataset import Run
from expexp_ros.task.spec import Task
from expexp_ros.task.state import Status
from expexp_ros.task.tracker import Sample, failure_id


def failure_examples(task: Task, runs: Iterable[Run], *, truth: bool = False) -> list[Example]:
    """One example for each run that failed, as the robot knew it or as it truly was."""
    examples = []
    for run in runs:
        if run.truth is None:
            continue
        action = next(a for a in run.truth.actions if a.status == Status.FAILED)
        history = (run.truth,) if truth else run.window
        sample = Sample(task, history, run.failed_action, failure_id(run.truth, action))
        examples.append(Example(sample, run.cause, run.culprit, run.seed))
    return examples


def progress_examples(task: Task, runs: Iterable[Run]) -> list[Example]:
    """The true states that led up to each run's end, where the dataset kept them."""
    return [Example(Sample(task, (s,)), group=run.seed) for run in runs for s in run.progress]
