"""Classifiers that show what the GRU adds. They give a cause, but no sentence and no culprit."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.tree import DecisionTreeClassifier

from expexp_ros.failure.diagnosers.gru.inputs import read_inputs
from expexp_ros.failure.diagnosers.gru.targets import Example
from expexp_ros.task.spec import Task


def _features(task: Task, examples: Sequence[Example]) -> NDArray:
    """What a classifier reads: the failed action first, then statuses and statistics."""
    rows = []
    for example in examples:
        inputs = read_inputs(task, example.sample, task.signals)
        failed = [name == example.sample.failed_action for name in task.actions]
        rows.append([*failed, *inputs.statuses, *inputs.summary.ravel()])
    return np.array(rows)


def score_baselines(
    task: Task, training: Sequence[Example], tests: dict[str, list[Example]], seeds: Sequence[int]
) -> dict[str, dict[str, list[float]]]:
    """For each baseline and test, the share of right causes with each seed."""
    known = _features(task, training)
    labels = [example.cause for example in training]
    unseen = {name: _features(task, examples) for name, examples in tests.items()}
    results = {}
    for baseline, columns in (("decision tree", None), ("failed action alone", len(task.actions))):
        trees = [
            DecisionTreeClassifier(random_state=s).fit(known[:, :columns], labels) for s in seeds
        ]
        results[baseline] = {
            name: [tree.score(unseen[name][:, :columns], [e.cause for e in test]) for tree in trees]
            for name, test in tests.items()
        }
    return results
