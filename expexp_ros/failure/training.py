"""Train the model on labelled failures."""

import warnings
from collections.abc import Callable, Hashable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from math import ceil, inf
from typing import NamedTuple

import numpy as np
import torch
from sklearn.model_selection import StratifiedGroupKFold
from torch import Tensor
from torch.nn.functional import cross_entropy

from expexp_ros.errors import ExpexpError, require_known
from expexp_ros.failure.design import DESIGNS, Design
from expexp_ros.failure.evidence import Evidence, progress_evidence, read_evidence
from expexp_ros.failure.explainer import Explainer, Settings
from expexp_ros.failure.network import Batch, Network, stack
from expexp_ros.failure.sentences import PAD, Words, failure_words, pointer_position, progress_words
from expexp_ros.failure.wording import names_culprit
from expexp_ros.task.explanation import UNKNOWN, Explanation
from expexp_ros.task.features import action_statuses
from expexp_ros.task.spec import Task
from expexp_ros.task.state import Status
from expexp_ros.task.tracker import Sample

Advance = Callable[[float], None]
"""Told of each piece of work that is done, as a share of the whole."""
PLENTY = 1500
"""With fewer failures, those held out for calibration are too dear: the model is trained again."""
_NO_POINTER = -100


@dataclass(frozen=True)
class Example:
    """A sample and its label. One without a failed action teaches narration.

    Examples of one `group`, such as one episode or seed, stay on one side of every split.
    """

    sample: Sample
    cause: str = UNKNOWN
    culprit: str = ""
    group: Hashable = None


class _Lesson(NamedTuple):
    evidence: Evidence
    words: Words
    action: str = ""
    cause: str = UNKNOWN
    entity: int = _NO_POINTER
    group: int = -1


def no_progress(_: float) -> None:
    """An `Advance` that shows nothing."""


def train(
    task: Task,
    examples: Sequence[Example],
    design: Design = DESIGNS["default"],
    *,
    seed: int = 0,
    validation: Sequence[Example] | None = None,
    advance: Advance = no_progress,
) -> Explainer:
    """Train a model. Unless `validation` is given, a fifth or less of the groups is held out."""
    lessons = _read_lessons(task, [*examples, *(validation or ())], design)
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


def cross_validate(
    task: Task,
    examples: Sequence[Example],
    *,
    folds: int = 5,
    seed: int = 0,
    advance: Advance = no_progress,
) -> list[Explanation]:
    """Each example's explanation, from a model that was trained without its group."""
    splits = _split([example.cause for example in examples], _number_groups(examples), folds, seed)
    if not splits:
        raise ExpexpError("Cross-validation needs at least two examples of one cause.")
    explanations = {}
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


def _number_groups(examples: Sequence[Example]) -> list[int]:
    numbers: dict[Hashable, int] = {}
    keys = (object() if example.group is None else example.group for example in examples)
    return [numbers.setdefault(key, len(numbers)) for key in keys]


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


def _hold_out(lessons: list[_Lesson], folds: int, seed: int) -> tuple[list[_Lesson], list[_Lesson]]:
    splits = _split([it.cause for it in lessons], [it.group for it in lessons], folds, seed)
    kept, held = splits[0] if len(splits) > 1 else (range(len(lessons)), [])
    return [lessons[i] for i in kept], [lessons[i] for i in held]


def _read_lessons(task: Task, examples: Sequence[Example], design: Design) -> list[_Lesson]:
    lessons = []
    for example, group in zip(examples, _number_groups(examples), strict=True):
        sample, cause, entity = example.sample, example.cause, _NO_POINTER
        evidence = read_evidence(task, sample, design.signals or task.signals)
        if not (action := sample.failed_action):
            words = progress_words(task, action_statuses(task, sample.state))
            lessons.append(_Lesson(evidence, words, group=group))
            continue
        require_known("action", action, task.actions)
        require_known("cause", cause, [*task.causes, UNKNOWN])
        cause = cause if cause in task.causes_of(action) else UNKNOWN
        if design.geometry and names_culprit(task, cause):
            named = (i for i, name in enumerate(evidence.names) if name == example.culprit)
            entity = next((i for i in named if evidence.suspects[i]), 0)
        words = failure_words(task, action, cause)
        lessons.append(_Lesson(evidence, words, action, cause, entity, group))
    return lessons


def _narration_lessons(explainer: Explainer, repeats: int) -> list[_Lesson]:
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
        _Lesson(progress_evidence(task, statuses, len(explainer.signals)), words)
        for statuses, times in stages.items()
        if (words := progress_words(task, statuses))
        for _ in range(times)
    ]


class _Course(NamedTuple):
    """Lessons as tensors."""

    batch: Batch
    tokens: Tensor
    positions: Tensor
    entities: Tensor

    def loss(self, network: Network, rows: Tensor) -> Tensor:
        tokens, entities = self.tokens[rows], self.entities[rows]
        tokens = tokens[:, : int((tokens != PAD).sum(1).max())]
        encoded = network.encode(self.batch.rows(rows))
        logits, states = network.decode(encoded, tokens)
        loss = cross_entropy(
            logits.flatten(0, 1), tokens.flatten(), ignore_index=PAD, reduction="sum"
        )
        if (entities != _NO_POINTER).any():
            pointed = network.point_at(encoded, states, self.positions[rows])
            loss = loss + cross_entropy(pointed, entities, reduction="sum")
        return loss / len(rows)


def _fit(
    settings: Settings, lessons: list[_Lesson], held: list[_Lesson], seed: int, advance: Advance
) -> Explainer:
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        explainer = Explainer(settings)
        lessons = lessons + _narration_lessons(explainer, repeats=1 + len(lessons) // 200)
        everything = lessons + held
        batch = stack([it.evidence for it in everything], settings.names)
        explainer.network.fit_scales(batch.rows(torch.arange(len(lessons))))
        course = _Course(
            explainer.network.scale(batch),
            explainer.script.encode([it.words for it in everything]),
            torch.tensor([pointer_position(it.words) for it in everything]),
            torch.tensor([it.entity for it in everything]),
        )
        _descend(explainer.network, course, len(lessons), advance)
    return explainer


def _descend(network: Network, course: _Course, count: int, advance: Advance) -> None:
    """Learn from the first `count` lessons. The rest tell when to stop, if the design has patience."""
    design, held = network.design, torch.arange(count, len(course.tokens))
    per_epoch = ceil(count / design.batch_size)
    steps = min(max(design.epochs * per_epoch, design.min_steps), design.max_steps)
    epochs, rate = ceil(steps / per_epoch), design.learning_rate
    decay = 0.0 if design.patience else 0.05
    optimizer = torch.optim.AdamW(network.parameters(), rate, weight_decay=decay, fused=True)
    schedule = None
    if not design.patience:
        schedule = torch.optim.lr_scheduler.OneCycleLR(
            optimizer, rate, epochs * per_epoch, pct_start=0.1
        )
    best_loss, best_epoch, best_weights = inf, 0, None
    for epoch in range(epochs):
        network.train()
        for rows in torch.randperm(count).tensor_split(per_epoch):
            optimizer.zero_grad()
            course.loss(network, rows).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 5.0)
            optimizer.step()
            if schedule:
                schedule.step()
        network.eval()
        advance(1 / epochs)
        if design.patience and len(held):
            with torch.no_grad():
                loss = float(course.loss(network, held))
            if loss < best_loss:
                best_loss, best_epoch, best_weights = loss, epoch, deepcopy(network.state_dict())
            elif epoch - best_epoch >= design.patience:
                advance(1 - (epoch + 1) / epochs)
                break
    if best_weights:
        network.load_state_dict(best_weights)


def _find_temperature(explainer: Explainer, held: list[_Lesson]) -> float:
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
