import pytest

from expexp_ros.failure.diagnosers.gru.examples import failure_examples
from expexp_ros.failure.explainer import Explainer
from expexp_ros.sim.collection import run_seed
from expexp_ros.sim.world.scenarios import SCENARIOS, TRIALS
from expexp_ros.task.dataset import Conditions


@pytest.fixture(scope="session")
def explainer():
    return Explainer.load()


@pytest.fixture(scope="session")
def runs():
    """Seeds that no training, tuning or reported score uses."""
    conditions = Conditions((*SCENARIOS, *TRIALS))
    return [run for seed in range(2_100_000, 2_100_008) for run in run_seed(conditions, seed)]


@pytest.fixture(scope="session")
def examples(explainer, runs):
    return failure_examples(explainer.task, [run for run in runs if run.scenario in SCENARIOS])
