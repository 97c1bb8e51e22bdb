"""Labelled samples, and what the model is to write for each."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from expexp_ros.errors import require_known
from expexp_ros.failure.diagnosers.gru.design import Design
from expexp_ros.failure.diagnosers.gru.inputs import Evidence, progress_evidence, read_evidence
from expexp_ros.failure.diagnosers.gru.trie import (
    Words,
    failure_words,
    names_culprit,
    progress_words,
)
from expexp_ros.failure.explainer import Explainer
from expexp_ros.task.explanation import UNKNOWN
from expexp_ros.task.features import action_statuses
from expexp_ros.task.spec import Task
from expexp_ros.task.state import Status
from expexp_ros.task.tracker import Sample

NO_POINTER = -100


@dataclass(frozen=True)
class Example:
    """A sample and its label. One without a failed action teaches narration.

    Examples of one `group`, such as one episode or seed, stay on one side of every split.
    """

    sample: Sample
    cause: str = UNKNOWN
    culprit: str = ""
    group: Hashable = None


class Lesson(NamedTuple):
    evidence: Evidence
    words: Words
    action: str = ""
    cause: str = UNKNOWN
    entity: int = NO_POINTER
    group: int = -1


def number_groups(examples: Sequence[Example]) -> list[int]:
    numbers: dict[Hashable, int] = {}
    keys = (object() if example.group is None else example.group for example in examples)
    return [numbers.setdefault(key, len(numbers)) for key in keys]


def read_lessons(task: Task, examples: Sequence[Example], design: Design) -> list[Lesson]:
    lessons = []
    for example, group in zip(examples, number_groups(examples), strict=True):
        sample, cause, entity = example.sample, example.cause, NO_POINTER
        evidence = read_evidence(task, sample, design.signals or task.signals)
        if not (action := sample.failed_action):
            words = progress_words(task, action_statuses(task, sample.state))
            lessons.append(Lesson(evidence, words, group=group))
            continue
        require_known("action", action, task.actions)
        require_known("cause", cause, [*task.causes, UNKNOWN])
        if design.geometry and names_culprit(task, cause):
            named = (i for i, name in enumerate(evidence.names) if name == example.culprit)
            entity = next((i for i in named if evidence.suspects[i]), 0)
        words = failure_words(task, action, cause)
        lessons.append(Lesson(evidence, words, action, cause, entity, group))
    return lessons


def narration_lessons(explainer: Explainer, repeats: int) -> list[Lesson]:
    """Each action under way after any number of finished ones, and all of them finished."""
    task, count = explainer.task, len(explainer.task.actions)
    done, idle = (Status.SUCCEEDED,), (Status.IDLE,)
    stages = {done * count: repeats}
    for active in range(count):
        for finished in range(count):
            others = done * finished + idle * (count - finished)
            statuses = (*others[:active], Status.ACTIVE, *others[active + 1 :])
            stages[statuses] = max(stages.get(statuses, 1), repeats * (finished == active))
    return [
        Lesson(progress_evidence(task, statuses, len(explainer.signals)), words)
        for statuses, times in stages.items()
        if (words := progress_words(task, statuses))
        for _ in range(times)
    ]
