"""Train the model on labelled failures."""

import warnings
from collections.abc import Sequence

import numpy as np
import torch
from sklearn.model_selection import StratifiedGroupKFold
from torch.nn.functional import cross_entropy

from expexp_ros.errors import ExpexpError
from expexp_ros.failure.diagnosers.gru.descent import Course, descend
from expexp_ros.failure.diagnosers.gru.design import DESIGNS, Design
from expexp_ros.failure.diagnosers.gru.network import stack
from expexp_ros.failure.diagnosers.gru.targets import (
    Example,
    Lesson,
    narration_lessons,
    number_groups,
    read_lessons,
)
from expexp_ros.failure.diagnosers.gru.trie import pointer_position
from expexp_ros.failure.explainer import Explainer, Settings
from expexp_ros.progress import Advance, ignore
from expexp_ros.task.explanation import UNKNOWN, Explanation
from expexp_ros.task.spec import Task

PLENTY = 1500
"""With fewer failures, those held out for calibration are too dear: the model is trained again."""


def train(
    task: Task,
    examples: Sequence[Example],
    design: Design = DESIGNS["default"],
    *,
    seed: int = 0,
    validation: Sequence[Example] | None = None,
    advance: Advance = ignore,
) -> Explainer:
    """Train a model. Unless `validation` is given, a fifth or less of the groups is held out."""
    examples, validation = _sayable(task, examples), validation and _sayable(task, validation)
    lessons = read_lessons(task, [*examples, *(validation or ())], design)
    causes = tuple(cause for cause in task.causes if any(it.cause == cause for it in lessons))
    if not causes:
        raise ExpexpError("There is no failure with a known cause to train on.")
    names = () if design.geometry else sorted({n for it in lessons for n in it.evidence.names})
    settings = Settings(task=task, design=design, causes=causes, names=tuple(names))
    again = design.guarded and len(lessons) < PLENTY
    if validation is None:
        fitted, held = _hold_out(lessons, 5 if again else 8, seed)
    else:
        fitted, held = lessons[: len(examples)], lessons[len(examples) :]

    def advance_part(share: float) -> None:
        advance(share / (1 + again))

    explainer = _fit(settings, fitted, held, seed, advance_part)
    if design.guarded:
        temperature = _find_temperature(explainer, held)
        if again:
            explainer = _fit(settings, lessons, [], seed, advance_part)
        explainer.settings = settings.model_copy(update={"temperature": temperature})
        known = [it for it in lessons if it.cause != UNKNOWN]
        explainer.familiarity.fit(
            torch.from_numpy(np.array([it.evidence.summary for it in known])),
            torch.tensor([causes.index(it.cause) for it in known]),
            torch.tensor([it.group for it in known]),
        )
    return explainer


def _sayable(task: Task, examples: Sequence[Example]) -> list[Example]:
    """Leave out failures at an action for which the task file gives their cause no sentence."""
    barred = {(a, c) for a in task.actions for c in task.causes if c not in task.causes_of(a)}
    return [e for e in examples if (e.sample.failed_action, e.cause) not in barred]


def cross_validate(
    task: Task,
    examples: Sequence[Example],
    *,
    folds: int = 5,
    seed: int = 0,
    advance: Advance = ignore,
) -> list[Explanation]:
    """Each example's explanation, from a model that was trained without its group."""
    splits = _split([example.cause for example in examples], number_groups(examples), folds, seed)
    if not splits:
        raise ExpexpError("Cross-validation needs at least two examples of one cause.")
    explanations: dict[int, Explanation] = {}
    for kept, held in splits:
        model = train(
            task,
            [examples[i] for i in kept],
            seed=seed,
            advance=lambda share: advance(share / len(splits)),
        )
        explanations.update(
            zip(held, model.explain([examples[i].sample for i in held]), strict=True)
        )
    return [explanations[i] for i in range(len(examples))]


def _split(causes: list[str], groups: list[int], folds: int, seed: int) -> list[tuple[list, list]]:
    """Folds that keep groups whole and causes even; fewer if there is too little for `folds`."""
    folds = min(folds, len(set(groups)), max(map(causes.count, set(causes)), default=0))
    if folds < 2:
        return []
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        splitter = StratifiedGroupKFold(folds, shuffle=True, random_state=seed % 2**32)
        return [
            (a.tolist(), b.tolist()) for a, b in splitter.split(causes, causes, groups) if len(b)
        ]


def _hold_out(lessons: list[Lesson], folds: int, seed: int) -> tuple[list[Lesson], list[Lesson]]:
    splits = _split([it.cause for it in lessons], [it.group for it in lessons], folds, seed)
    kept, held = splits[0] if len(splits) > 1 else (range(len(lessons)), [])
    return [lessons[i] for i in kept], [lessons[i] for i in held]


def _fit(
    settings: Settings, lessons: list[Lesson], held: list[Lesson], seed: int, advance: Advance
) -> Explainer:
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        explainer = Explainer(settings)
        lessons = lessons + narration_lessons(explainer, repeats=1 + len(lessons) // 200)
        everything = lessons + held
        batch = stack([it.evidence for it in everything], settings.names)
        explainer.network.fit_scales(batch.rows(torch.arange(len(lessons))))
        course = Course(
            explainer.network.scale(batch),
            explainer.script.encode([it.words for it in everything]),
            torch.tensor([pointer_position(it.words) for it in everything]),
            torch.tensor([it.entity for it in everything]),
        )
        descend(explainer.network, course, len(lessons), advance)
    return explainer


def _find_temperature(explainer: Explainer, held: list[Lesson]) -> float:
    """The softening that makes held-out causes likeliest. It never makes the model surer."""
    temperatures, losses = torch.logspace(0, 1, 41), torch.zeros(41)
    for action in sorted({it.action for it in held if it.action}):
        own, causes = (
            [it for it in held if it.action == action],
            explainer.script.choices[action].causes,
        )
        scores = explainer.score(action, stack([it.evidence for it in own], ()))[0]
        labels = torch.tensor([causes.index(it.cause) for it in own])
        losses += torch.stack(
            [cross_entropy(scores / t, labels, reduction="sum") for t in temperatures]
        )
    return float(temperatures[losses.argmin()])
