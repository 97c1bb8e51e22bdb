"""Explain recorded runs, for people or as JSON."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from functools import cache
from itertools import batched
from operator import itemgetter
from pathlib import Path

from expexp_ros.errors import ExpexpError, require_known
from expexp_ros.failure.explainer import Explainer
from expexp_ros.failure.logs.replay import Replay
from expexp_ros.sources.run import Run, Warn
from expexp_ros.task.explanation import STYLES, Explanation
from expexp_ros.task.spec import Task

BATCH = 256
NO_FAILURE = "none"
NOTHING_FAILED = "Nothing failed."


@dataclass
class EpisodeReport:
    """What happened in one episode: notes and explanations, with their times."""

    log: Path
    name: str
    start: float
    lines: list[tuple[float, str | Explanation]] = field(default_factory=list)

    @property
    def explanations(self) -> list[Explanation]:
        return [line for _, line in self.lines if isinstance(line, Explanation)]

    @property
    def timeline(self) -> list[tuple[float, str | Explanation]]:
        """The lines in order, with their seconds from the start."""
        return sorted(((time - self.start, line) for time, line in self.lines), key=itemgetter(0))


def explain_runs(
    runs: Iterable[Run], explainer: Explainer, style: str, warn: Warn
) -> list[EpisodeReport]:
    """A report for each episode."""
    require_known("style", style, STYLES)
    warn = cache(warn)  # Once, not for each episode of a table.
    task = explainer.own_task
    moments = (
        (run.origin, moment)
        for run in runs
        for moment in Replay(run, explainer.catalogue, task, warn, explainer.places)
    )
    reports: dict[tuple[Path, str], EpisodeReport] = {}
    for batch in batched(moments, BATCH):
        incidents = [moment.incident for _, moment in batch if moment.incident]
        if any(incident.sample for incident in incidents):
            explainer.expect_states()
        explanations = iter(explainer.explain(incidents, style))
        for log, moment in batch:
            new = EpisodeReport(log, moment.episode, moment.time)
            report = reports.setdefault((log, moment.episode), new)
            if moment.incident or moment.note:
                report.lines.append((moment.time, moment.note or next(explanations)))
    if not reports:
        raise ExpexpError("There is no episode to explain in these logs.")
    return list(reports.values())


def json_lines(report: EpisodeReport, task: Task) -> Iterator[str]:
    """A line for each failure, or one for an episode without."""
    about = {"episode": report.name, "log": str(report.log)}
    for explanation in report.explanations:
        advice = explanation.recovery
        recovery = {
            "recovery": advice.text,
            "recovery_verb": advice.verb,
            "recovery_target": advice.target,
        }
        yield json.dumps(about | asdict(explanation) | recovery)
    if not report.explanations:
        label = next(filter(task.went_well, task.causes), NO_FAILURE)
        yield json.dumps(about | {"cause": label, "text": NOTHING_FAILED, "confidence": 1.0})


def timeline_lines(report: EpisodeReport) -> Iterator[str]:
    """The episode's name, then a line for each thing that happened."""
    yield report.name
    for seconds, line in report.timeline:
        stamp = f"{seconds:8.1f} s  "
        if isinstance(line, str):
            yield stamp + line
            continue
        summary = f"(cause: {line.cause}, source: {line.source}, confidence: {line.confidence:.2f})"
        yield stamp + line.text
        for detail in filter(None, [line.recovery.text, *line.evidence, summary]):
            yield " " * len(stamp) + detail
    if not report.explanations:
        yield f"  {NOTHING_FAILED}"
