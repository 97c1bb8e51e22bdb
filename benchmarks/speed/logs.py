"""Explaining many recorded failures, from Python."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial

from benchmarks.speed import workload
from benchmarks.speed.row import Row
from benchmarks.speed.workload import cpu_seconds
from expexp_ros.failure.explainer import Explainer
from expexp_ros.failure.logs.explain import explain_runs
from expexp_ros.sim.world.scenarios import SCENARIOS
from expexp_ros.sources.logs import read_logs
from expexp_ros.sources.run import Run
from expexp_ros.task.events import Settings, State
from expexp_ros.task.tracker import Sample, Tracker


def measure() -> Iterator[Row]:
    model = Explainer.load()
    for repeats in 1, 10:
        read = partial(read_logs, [workload.recording(repeats)], None, Settings(), print)
        runs = [replace(run, events=list(run.events)) for run in read()]
        work = f"Explaining a log of {repeats * len(SCENARIOS)} episodes, in memory"
        yield _log_row(work, model, runs.copy)
    yield _log_row("... from its file", model, read)
    failures = 10 * [sample for sample in _samples(model, runs) if sample.failed_action]
    singly = cpu_seconds(lambda: [model.explain([failure]) for failure in failures], 3)
    together = cpu_seconds(lambda: model.explain(failures), 3)
    work = f"Explaining {len(failures):,} failures with no states between them"
    yield Row(work, "one at a time", singly, together, "CPU s", faster=2)


def _log_row(work: str, explainer: Explainer, read: Callable[[], Iterable[Run]]) -> Row:
    """Both sides call `read`, and explain only the failures. The baseline makes no timeline."""

    def singly() -> None:
        for sample in _samples(explainer, read()):
            if sample.failed_action:
                explainer.explain([sample])

    baseline = cpu_seconds(singly, 3)
    ours = cpu_seconds(lambda: explain_runs(read(), explainer, "context", print), 3)
    return Row(work, "a loop that explains each failure", baseline, ours, "CPU s", faster=2)


def _samples(model: Explainer, runs: Iterable[Run]) -> Iterator[Sample]:
    tracker = Tracker(model.task)
    events = (event for run in runs for event in run.events if isinstance(event, State))
    return (sample for event in events for sample in tracker.update(event.state))
