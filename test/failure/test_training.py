"""The model knows nothing of the Fetch: here it learns another task from a task file."""

import numpy as np
import pytest

from expexp_ros.errors import ExpexpError
from expexp_ros.evaluation.failure.metrics import score
from expexp_ros.failure.diagnosers.gru.inputs import read_inputs
from expexp_ros.failure.diagnosers.gru.training import Example, train
from expexp_ros.failure.explainer import Explainer
from expexp_ros.task.spec import Task
from expexp_ros.task.state import ActionState, Status, TaskState
from expexp_ros.task.tracker import Sample

DOOR = Task.model_validate(
    {
        "version": 1,
        "window": {"seconds": 1, "steps": 4},
        "signals": ["force", "volts"],
        "actions": {"open": {"failed": "The door did not open", "active": "Opening the door"}},
        "causes": {
            "locked": {"because": "it is locked", "evidence": ["I pushed with {force} N."]},
            "slipped": {"because": "my hand slipped"},
            "flat": {"because": "my battery is flat"},
        },
    }
)
FORCE = {"locked": [10, 30, 50, 50, 50], "slipped": [10, 30, 50, 5, 5], "flat": [5, 5, 5, 5, 5]}


def door(cause, rng):
    failed = (ActionState("open", Status.FAILED, 1),)
    volts = 9.0 if cause == "flat" else 24.0
    history = tuple(
        TaskState(i / 4, actions=failed, signals={"force": f + rng.normal(), "volts": volts})
        for i, f in enumerate(FORCE[cause])
    )
    return Example(Sample(DOOR, history, "open"), cause)


def doors(causes, count, seed):
    rng = np.random.default_rng(seed)
    return [door(cause, rng) for cause in causes for _ in range(count)]


@pytest.fixture(scope="module")
def model():
    return train(DOOR, doors(["locked", "slipped"], 12, 0), seed=1)


def test_it_learns_the_sentences(model):
    assert score(model, doors(["locked", "slipped"], 20, 1)).exact_match == 1


def test_it_writes_them_word_by_word_even_when_nothing_holds_it_to_them(model):
    inputs = [read_inputs(DOOR, e.sample, DOOR.signals) for e in doors(["locked"], 1, 2)]
    (words,), _ = model.write_freely(inputs)
    assert " ".join(words) == "The door did not open because it is locked"


def test_a_cause_that_it_never_saw_is_unknown(model):
    told = Explainer(model).explain([example.sample for example in doors(["flat"], 10, 3)])
    assert {(one.cause, one.text) for one in told} == {("unknown", "The door did not open.")}


def test_a_cause_is_not_given_against_its_bounds():
    task = DOOR.model_dump(exclude_unset=True)
    task["causes"]["locked"]["only_if"] = {"force": {"above": 50}}
    model = train(Task.model_validate(task), doors(["locked", "slipped"], 12, 0))
    samples = [example.sample for example in doors(["locked"], 20, 5)]
    pairs = zip(samples, Explainer(model).explain(samples), strict=True)
    answers = {(sample.features["force"] > 50, told.cause) for sample, told in pairs}
    assert answers == {(True, "locked"), (False, "unknown")}


def test_a_saved_model_answers_the_same_and_a_seed_gives_the_same_model(model, tmp_path):
    samples = [example.sample for example in doors(FORCE, 3, 4)]
    model.save(tmp_path)
    assert Explainer.load(tmp_path).explain(samples) == Explainer(model).explain(samples)
    again = train(DOOR, doors(["locked", "slipped"], 12, 0), seed=1)
    assert Explainer(again).explain(samples) == Explainer(model).explain(samples)


def test_a_label_that_the_task_lacks_is_refused():
    example = Example(doors(["flat"], 1, 0)[0].sample, "rusty")
    with pytest.raises(ExpexpError, match=r"'rusty'\. Valid: locked, slipped, flat"):
        train(DOOR, [example])


def test_steps_are_means_and_an_empty_step_repeats_the_last():
    history = tuple(
        TaskState(stamp, signals={"force": force})
        for stamp, force in ((0.1, 1.0), (0.2, 3.0), (0.7, 8.0), (1.0, 4.0))
    )
    inputs = read_inputs(DOOR, Sample(DOOR, history, "open"), DOOR.signals)
    assert inputs.steps[:, 0].tolist() == [2, 3, 8, 4]
    assert inputs.summary[:4, 0].tolist() == [4, 4, 1, 8]
    assert np.isnan(inputs.summary[:, 1]).all()
