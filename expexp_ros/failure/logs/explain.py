"""Explain recorded runs, for people or as JSON."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from functools import cache
from itertools import batched
from operator import itemgetter
from pathlib import Path

from expexp_ros.errors import ExpexpError, require_known
from expexp_ros.failure.arbiter import Finding
from expexp_ros.failure.incidents import Model, conclude
from expexp_ros.failure.logs.replay import Moment, Replay
from expexp_ros.sources.run import Run, Warn
from expexp_ros.task.catalogue import Sentences
from expexp_ros.task.explanation import STYLES
from expexp_ros.task.spec import Task

BATCH = 256
NO_FAILURE, NOTHING_FAILED = "none", "Nothing failed."


@dataclass
class EpisodeReport:
    """`lines` holds notes and findings, with their times."""

    log: Path
    name: str
    start: float
    lines: list[tuple[float, str | Finding]] = field(default_factory=list)

    @property
    def findings(self) -> list[Finding]:
        return [line for _, line in self.lines if isinstance(line, Finding)]

    @property
    def timeline(self) -> list[tuple[float, str | Finding]]:
        """The lines in order, with their seconds from the start."""
        return sorted(((time - self.start, line) for time, line in self.lines), key=itemgetter(0))


def load_model(name: str) -> Model:
    """A model that reads what a robot itself knows."""
    from expexp_ros.failure.explainer import Explainer  # Without a model, torch is not needed.

    if (model := Explainer.load(name)).uses_truth:
        raise ExpexpError(f"The model {name} needs the simulator's truth, which no robot has.")
    return model


class LogExplainer:
    """Without a model, task states go to the shipped one, and the rest to codes and checks."""

    def __init__(self, sentences: Sentences, model: Model | None, style: str, warn: Warn) -> None:
        self._sentences, self._model, self._style = sentences, model, style
        require_known("style", style, STYLES)
        self._warn = cache(warn)  # Once, not for each episode of a table.
        self.task = model.task if model else None

    def explain(self, runs: Iterable[Run]) -> list[EpisodeReport]:
        """A report for each episode. The model takes the failures in batches."""
        reports: dict[tuple[Path, str], EpisodeReport] = {}
        for batch in batched(self._moments(runs), BATCH):
            cases = [moment.case for _, moment in batch if moment.case]
            findings = iter(conclude(cases, self._model, self._style))
            for log, moment in batch:
                new = EpisodeReport(log, moment.episode, moment.time)
                report = reports.setdefault((log, moment.episode), new)
                if moment.case or moment.note:
                    report.lines.append((moment.time, moment.note or next(findings)))
        if not reports:
            raise ExpexpError("There is no episode to explain in these logs.")
        return list(reports.values())

    def _moments(self, runs: Iterable[Run]) -> Iterator[tuple[Path, Moment]]:
        for run in runs:
            replay = Replay(run, self._sentences, self.task, self._warn, self._shipped_task)
            yield from ((run.origin, moment) for moment in replay)

    def _shipped_task(self) -> Task:
        self._model = self._model or load_model("default")
        return self._model.task

    def as_json(self, report: EpisodeReport) -> Iterator[str]:
        """A line for each failure, or one for an episode without."""
        about = {"episode": report.name, "log": str(report.log)}
        for finding in report.findings:
            fields = asdict(finding.explanation)
            advice = fields.pop("recovery")
            recovery = {"recovery": advice.pop("text")} | {
                f"recovery_{k}": advice[k] for k in advice
            }
            yield json.dumps(about | fields | recovery | {"source": finding.source})
        if not report.findings:
            causes = self.task.causes.items() if self.task else ()
            label = next((name for name, cause in causes if cause.no_failure), NO_FAILURE)
            yield json.dumps(about | {"cause": label, "text": NOTHING_FAILED, "confidence": 1.0})


def as_timeline(report: EpisodeReport) -> Iterator[str]:
    """The episode's name, then a line for each thing that happened."""
    yield report.name
    for seconds, line in report.timeline:
        stamp = f"{seconds:8.1f} s  "
        if isinstance(line, str):
            yield stamp + line
            continue
        said = line.explanation
        summary = f"(cause: {said.cause}, source: {line.source}, confidence: {said.confidence:.2f})"
        yield stamp + said.text
        for detail in filter(None, [said.recovery.text, *said.evidence, summary]):
            yield " " * len(stamp) + detail
    if not report.findings:
        yield f"  {NOTHING_FAILED}"
