"""The paper's experiment: its model, its six causes, and its two-step grouped cross-validation."""

from collections import Counter
from dataclasses import replace

from expexp_ros.evaluation.failure.datasets import PAPER_CAUSES
from expexp_ros.failure.diagnosers.gru.design import DESIGNS
from expexp_ros.failure.diagnosers.gru.examples import training_examples
from expexp_ros.failure.diagnosers.gru.inputs import read_inputs
from expexp_ros.failure.diagnosers.gru.training import Example, train
from expexp_ros.failure.diagnosers.gru.trie import failure_words, progress_words
from expexp_ros.task.dataset import LabelledEpisode
from expexp_ros.task.features import action_statuses
from expexp_ros.task.spec import Task

FOLDS = 9
"""Each fold holds one episode of each cause, which makes the paper's 54."""
NO_FAILURE = "no failure"
OTHER = "other sentence"


def _group(task: Task, runs: list[LabelledEpisode], fold: int) -> list[Example]:
    def of_cause(cause: str) -> list[LabelledEpisode]:
        return [r for r in runs if r.cause == cause and cause in task.causes_of(r.failed_action)]

    chosen = [of_cause(cause)[fold % FOLDS] for cause in PAPER_CAUSES]
    return [replace(example, group=fold) for example in training_examples(task, chosen, truth=True)]


def run_fold(task: Task, runs: list[LabelledEpisode], fold: int) -> list[tuple[str, str]]:
    """Test on one group and stop early on the next. Returns each sample's label and answer."""
    examples = [e for other in range(fold + 2, fold + FOLDS) for e in _group(task, runs, other)]
    validation = _group(task, runs, fold + 1)
    model = train(task, examples, DESIGNS["paper"], seed=fold, validation=validation)
    test = _group(task, runs, fold)
    written, _ = model.write_freely([read_inputs(task, e.sample, model.signals) for e in test])
    meanings = {
        words: cause or NO_FAILURE
        for choices in model.trie.choices.values()
        for words, cause in zip(choices.sentences, choices.causes, strict=True)
    }
    pairs = []
    for example, words in zip(test, written, strict=True):
        action = example.sample.failed_action
        if action:
            label = example.cause
            due = failure_words(task, action, example.cause)
        else:
            label = NO_FAILURE
            due = progress_words(task, action_statuses(task, example.sample.state))
        answer = meanings.get(words, OTHER)
        pairs.append((label, OTHER if answer == label and words != due else answer))
    return pairs


def summarise(pairs: list[tuple[str, str]]) -> dict:
    """Exact match over all samples, as the paper counts it, and over the failures alone."""
    failures = [(label, answer) for label, answer in pairs if label != NO_FAILURE]
    return {
        "samples": len(pairs),
        "failures": len(failures),
        "exact_match": sum(label == answer for label, answer in pairs) / len(pairs),
        "exact_match_on_failures": sum(a == b for a, b in failures) / len(failures),
        "confusion": {
            row: dict(Counter(answer for label, answer in pairs if label == row))
            for row in (*PAPER_CAUSES, NO_FAILURE)
        },
    }
