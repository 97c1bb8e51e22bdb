"""Explaining many recorded failures, from Python."""

from collections.abc import Iterator
from dataclasses import replace

from benchmarks.speed import workload
from benchmarks.speed.row import Row
from benchmarks.speed.workload import cpu_seconds
from expexp_ros.failure.evidence import read_evidence
from expexp_ros.failure.explainer import Explainer
from expexp_ros.failure.network import Batch, stack
from expexp_ros.logs.explain import LogExplainer
from expexp_ros.logs.run import Run
from expexp_ros.monitor.events import Begin, Settings, State
from expexp_ros.monitor.sentences import load_sentences
from expexp_ros.sim.scenarios import SCENARIOS
from expexp_ros.task.tracker import Sample, Tracker


def measure() -> Iterator[Row]:
    model = Explainer.load()
    for repeats in 1, 10:
        log = [
            replace(state, episode_id=f"{scenario} {number}")
            for number in range(repeats)
            for scenario in SCENARIOS
            for state in workload.states(scenario)
        ]
        yield _log_row(model, log, repeats * len(SCENARIOS))
    tracker = Tracker(model.task)
    failures = 10 * [s for state in log for s in tracker.update(state) if s.failed_action]
    singly = cpu_seconds(lambda: [model.explain([failure]) for failure in failures], 3)
    together = cpu_seconds(lambda: model.explain(failures), 3)
    work = f"Explaining {len(failures):,} failures with no states between them"
    yield Row(work, "one at a time", singly, together, "s", faster=2)


def _log_row(model: Explainer, log: list, episodes: int) -> Row:
    """The log is in memory for both. The baseline reads and decodes each sample as it comes."""
    events = [Begin(0.0, "log"), *(State(state.stamp, state) for state in log)]
    explainer = LogExplainer(load_sentences(None), model, "context", print)

    def singly() -> None:
        tracker = Tracker(model.task)
        for sample in (sample for state in log for sample in tracker.update(state)):
            model.score(sample.failed_action, _batch_of(model, sample))

    ours = cpu_seconds(lambda: explainer.explain([Run(workload.FOLDER, Settings(), events)]), 3)
    work = f"Explaining a log of {episodes} episodes"
    return Row(work, "decoding one sample at a time", cpu_seconds(singly, 3), ours, "s", faster=20)


def _batch_of(model: Explainer, sample: Sample) -> Batch:
    return stack([read_evidence(model.task, sample, model.signals)], ())
