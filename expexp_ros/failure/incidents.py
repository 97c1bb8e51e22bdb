"""From events to explanations, the same for a live robot and for its logs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf
from typing import Protocol

from expexp_ros.failure.arbiter import Finding, Wording
from expexp_ros.failure.diagnosers.checks import Checks
from expexp_ros.failure.goals import GRACE_SECONDS, MAX_GOALS, Abort, Aborts
from expexp_ros.task.catalogue import Sentences
from expexp_ros.task.events import Event, Goal, Report, Settings, State, remember
from expexp_ros.task.explanation import UNKNOWN, Explanation, Recovery
from expexp_ros.task.sampler import Sampler
from expexp_ros.task.spec import Task
from expexp_ros.task.tracker import LATE_SECONDS, Sample, Tracker


class Model(Protocol):
    """What is needed of a trained failure model, so that the monitor runs without torch."""

    task: Task

    def explain(self, samples: Sequence[Sample], style: str = ...) -> list[Explanation]: ...


@dataclass(frozen=True)
class Case:
    """One failure: what codes and checks say about it, the sample for a model, or both.

    `reported` is false at the end of an episode that may just as well have gone right.
    """

    finding: Finding | None = None
    sample: Sample | None = None
    reported: bool = True


class Investigator:
    """Finds each failure once. With a task, it also samples the signals for that task's model."""

    def __init__(self, settings: Settings, sentences: Sentences, task: Task | None = None) -> None:
        self._settings, self._sentences = settings, sentences
        self._time = -inf
        self._start_afresh()
        self._wording = Wording(sentences, settings.robot_id)
        self.sampler = Sampler(task, settings) if task else None
        self.tracker = Tracker(task) if task else None
        self._samples: dict[str, Sample] = {}
        """By the id of the goal that they belong to."""
        self._told: dict[str, None] = {}
        self._standing: dict[str, str] = {}
        """Each failure's id, and the action whose next goal ends it; any action's, if empty."""
        self._last_sample: Sample | None = None

    def _start_afresh(self) -> None:
        self._checks = Checks()
        self._aborts = Aborts(self._settings, self._sentences, self._checks)
        self._held: list[Sample] = []

    @property
    def idle(self) -> bool:
        """Whether no goal is under way, and nothing is undecided."""
        return self._aborts.idle and not self._held

    @property
    def _reported(self) -> bool:
        return bool(self.sampler and self.sampler.hears_failures)

    def standing(self) -> set[str]:
        """The ids of the failures that nothing has superseded."""
        ids = {*self._standing, *(self.tracker.standing() if self.tracker else ())}
        last, episode = self._last_sample, self.sampler and self.sampler.episode
        return ids | ({last.failure_id} if last and not episode else set())

    def feed(self, event: Event) -> list[Case]:
        """The failures that are settled once this event has come."""
        cases = self.settle(event.time)
        if isinstance(event, State):
            samples = self.tracker.update(event.state) if self.tracker else []
            if samples:
                cases += [Case(sample=sample) for sample in samples if sample.failed_action]
            return cases
        self._checks.feed(event)
        if isinstance(event, Goal):
            self._aborts.feed(event)
            if event.status == "active":
                self._standing = {
                    k: a for k, a in self._standing.items() if a and a != event.action
                }
        elif isinstance(event, Report):
            finding = self._wording.of_report(event, self._checks.observe(event.time, None))
            cases += self._tell(Case(finding), finding, "")
        for sample in self.sampler.feed(event) if self.sampler else ():
            if isinstance(event, Goal) and event.status == "aborted" and self._reported:
                remember(self._samples, event.goal_id, sample, 16)
            elif self._reported and not self._aborts.idle:
                self._held.append(sample)  # The abort that goes with it may be about to come.
            else:
                cases.append(self._case_of_sample(sample))
        return cases

    def settle(self, now: float) -> list[Case]:
        """The failures that have come to count by `now`, although no event has come."""
        if now < self._time - LATE_SECONDS:
            self._start_afresh()
        self._time = now
        if self.idle:
            return []
        cases = []
        while self._held and self._held[0].state.stamp + GRACE_SECONDS <= now:
            sample = self._held.pop(0)
            if near := self._aborts.pending_near(sample.state.stamp):
                remember(self._samples, near[0].goal.goal_id, sample, 16)
            else:
                cases.append(self._case_of_sample(sample))
        return cases + [case for abort in self._aborts.settle(now) for case in self._case(abort)]

    def finish(self) -> list[Case]:
        """What is left at the end of a log."""
        samples = self.sampler.finish() if self.sampler else []
        return self.settle(inf) + [self._case_of_sample(sample) for sample in samples]

    def _case_of_sample(self, sample: Sample) -> Case:
        self._last_sample = sample
        return Case(sample=sample, reported=self._reported)

    def _case(self, abort: Abort) -> list[Case]:
        finding = self._wording.of_abort(abort)
        samples = [self._samples.pop(each.goal.goal_id, None) for each in (abort, *abort.inner)]
        case = Case(finding, next(filter(None, samples), None))
        return self._tell(case, finding, abort.goal.action)

    def _tell(self, case: Case, finding: Finding, ended_by: str) -> list[Case]:
        if (key := finding.explanation.failure_id) in self._told:
            return []
        remember(self._told, key, None, MAX_GOALS)
        remember(self._standing, key, ended_by, 32)
        return [case]


def conclude(cases: Sequence[Case], model: Model | None, style: str = "context") -> list[Finding]:
    """For each case the model's answer, or the code's where the model does not know."""
    samples = [case.sample for case in cases if case.sample]
    answers = iter(model.explain(samples, style) if model and samples else ())
    findings = []
    for case in cases:
        if model and case.sample:
            findings.append(_weigh(case, next(answers), model.task))
        elif case.finding:
            findings.append(case.finding)
    return findings


def went_well(explanation: Explanation, task: Task) -> bool:
    """Whether the cause is one that the task file marks as no failure."""
    return explanation.cause in task.causes and task.causes[explanation.cause].no_failure


def _weigh(case: Case, answer: Explanation, task: Task) -> Finding:
    if case.reported and went_well(answer, task):
        text = task.words.other_action.replace("{action}", answer.failed_action)
        answer = replace(
            answer, text=text, cause=UNKNOWN, recovery=Recovery(), confidence=0.0, evidence=()
        )
    if not case.finding:
        return Finding(answer, "model")
    if answer.cause == UNKNOWN:
        return case.finding
    told = case.finding.explanation
    ids = {name: getattr(told, name) for name in ("stamp", "episode_id", "failure_id")}
    return Finding(replace(answer, evidence=answer.evidence + told.evidence, **ids), "model")
