"""The task file's sentences as words, and which word may follow which."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from expexp_ros.task.explanation import UNKNOWN
from expexp_ros.task.spec import Task
from expexp_ros.task.state import Status

PAD, START, END = range(3)
PROGRESS = ""
"""The cause of a sentence that narrates."""
CULPRIT = "{culprit}"
Words = tuple[str, ...]


def split_words(*phrases: str) -> Words:
    return tuple(word for phrase in phrases for word in phrase.rstrip(". ").split())


def failure_words(task: Task, action: str, cause: str) -> Words:
    """What is said when `action` fails from `cause`. An unknown cause leaves the action alone."""
    failed = task.actions[action].failed
    if cause == UNKNOWN:
        return split_words(failed)
    if task.causes[cause].no_failure:
        return split_words(task.causes[cause].because)
    return split_words(failed, task.words.because, task.causes[cause].because)


def progress_words(task: Task, statuses: Sequence[Status]) -> Words:
    """What is said of the action under way, or of the last one once it is done. May be empty."""
    actions = list(task.actions.values())
    if Status.ACTIVE in statuses:
        return split_words(actions[statuses.index(Status.ACTIVE)].active or "")
    return split_words(actions[-1].succeeded or "") if statuses[-1] == Status.SUCCEEDED else ()


@dataclass(frozen=True)
class Choices:
    """Sentences that compete. `allowed[s, i]` marks what may be word i of sentence s."""

    causes: tuple[str, ...]
    sentences: tuple[Words, ...]
    tokens: Tensor
    allowed: Tensor


class Script:
    """Everything that a model of this task, trained on `causes`, may say."""

    def __init__(self, task: Task, causes: Collection[str]) -> None:
        groups: dict[str, list[tuple[str, Words]]] = {}
        for action in task.actions:
            known = [UNKNOWN, *(cause for cause in task.causes_of(action) if cause in causes)]
            groups[action] = [(cause, failure_words(task, action, cause)) for cause in known]
        actions = list(task.actions.values())
        phrases = [*(action.active for action in actions), actions[-1].succeeded]
        narration = dict.fromkeys(split_words(phrase) for phrase in phrases if phrase)
        groups[PROGRESS] = [(PROGRESS, words) for words in narration or [()]]

        used = {word for group in groups.values() for _, words in group for word in words}
        self.vocabulary = ("<pad>", "<start>", "<end>", *sorted(used))
        self._index = {word: i for i, word in enumerate(self.vocabulary)}
        self.choices = {action: self._build_choices(group) for action, group in groups.items()}
        self.longest = max(choices.tokens.shape[1] for choices in self.choices.values())

    def encode(self, sentences: Sequence[Words]) -> Tensor:
        """Each sentence's tokens with the end mark, padded to one length."""
        rows = [torch.tensor([*(self._index[word] for word in words), END]) for words in sentences]
        return pad_sequence(rows, batch_first=True, padding_value=PAD)

    def decode(self, tokens: list[int]) -> Words:
        """The words before the end mark."""
        return tuple(self.vocabulary[token] for token in tokens[: [*tokens, END].index(END)])

    def _build_choices(self, group: list[tuple[str, Words]]) -> Choices:
        causes, sentences = zip(*group, strict=True)
        tokens, following = self.encode(sentences), defaultdict(set)
        prefixes = [[tuple(row[:i]) for i in range(len(row))] for row in tokens.tolist()]
        for row, starts in zip(tokens.tolist(), prefixes, strict=True):
            for start, token in zip(starts, row, strict=True):
                following[start].add(token)
        allowed = torch.zeros(*tokens.shape, len(self.vocabulary), dtype=torch.bool)
        for s, starts in enumerate(prefixes):
            for i, start in enumerate(starts):
                allowed[s, i, list(following[start])] = True
        return Choices(causes, sentences, tokens, allowed)


def pointer_position(words: Words) -> int:
    """Where in a sentence the decoder points at an entity: at the culprit, or else at the end."""
    return next((i for i, word in enumerate(words) if CULPRIT in word), len(words))
