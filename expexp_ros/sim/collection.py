"""Run scenarios over many seeds, and label each failure by undoing its scenario."""

from dataclasses import replace
from functools import cache
from pathlib import Path

from joblib import Parallel, delayed

from expexp_ros.errors import ExpexpError, require_known
from expexp_ros.house.generate import generate_house
from expexp_ros.house.plan import House, load_house
from expexp_ros.progress import Advance, ignore
from expexp_ros.sim.episode import Episode
from expexp_ros.sim.objects import UNFAMILIAR, USUAL
from expexp_ros.sim.world.scenarios import CAUSE_OF_TRIAL, SCENARIOS, TRIALS
from expexp_ros.task.dataset import (
    PATTERN,
    Conditions,
    LabelledEpisode,
    read_seed,
    seed_path,
    write_seed,
)
from expexp_ros.task.explanation import UNKNOWN
from expexp_ros.task.spec import load_task
from expexp_ros.task.state import TaskState
from expexp_ros.task.tracker import Tracker

USUAL_HOUSES = 97
"""The shipped home and the generated houses below this seed. Unfamiliar houses come after."""
_task = cache(load_task)


@cache
def _usual_house(number: int) -> House:
    return generate_house(number) if number else load_house()


def make_episode(conditions: Conditions, scenario: str, seed: int) -> Episode:
    """The house and the object follow from the seed."""
    catalogue = UNFAMILIAR if conditions.unfamiliar else USUAL
    return Episode(
        generate_house(USUAL_HOUSES + seed)
        if conditions.unfamiliar
        else _usual_house(seed % USUAL_HOUSES),
        TRIALS.get(scenario, scenario),
        catalogue.fetchable[seed % len(catalogue.fetchable)].name,
        seed,
        simulator=conditions.simulator,
        episode_id=str(seed),
        noise=conditions.noise,
        catalogue=catalogue,
    )


def run_episode(conditions: Conditions, scenario: str, seed: int) -> LabelledEpisode:
    """Run an episode through the tracker, up to its first failure. Its cause is not yet known."""
    tracker = Tracker(_task())
    progress: list[TaskState] = []
    with make_episode(conditions, scenario, seed) as episode:
        for tick in episode.run():
            for sample in tracker.update(tick.state):
                if sample.failed_action:
                    action, culprit = sample.failed_action, episode.setting.culprit
                    seen = sample.history, tick.truth, tuple(progress)
                    return LabelledEpisode(seed, scenario, False, action, UNKNOWN, culprit, *seen)
                if conditions.progress:
                    progress.append(tick.truth)
        return LabelledEpisode(seed, scenario, episode.succeeded, progress=tuple(progress))


def run_seed(conditions: Conditions, seed: int) -> list[LabelledEpisode]:
    """Each scenario on one seed, and last the run without a fault that labels them."""
    undone = run_episode(conditions, "none", seed)
    runs = [run_episode(conditions, name, seed) for name in conditions.scenarios if name != "none"]
    if undone.succeeded:
        causes = [CAUSE_OF_TRIAL.get(run.scenario, run.scenario) for run in runs]
        pairs = zip(runs, causes, strict=True)
        runs = [replace(run, cause=cause) if run.failed_action else run for run, cause in pairs]
    return [*runs, undone]


def collect(
    folder: Path,
    conditions: Conditions,
    seeds: range,
    jobs: int = -1,
    advance: Advance = ignore,
) -> list[Path]:
    """Write a file for each seed that `folder` lacks. Returns the files of all `seeds`."""
    for scenario in conditions.scenarios:
        require_known("scenario", scenario, [*SCENARIOS, *TRIALS])
    if (first := next(folder.glob(PATTERN), None)) and read_seed(first).conditions != conditions:
        raise ExpexpError(f"{folder} holds episodes of other conditions. Choose another folder.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ExpexpError(f"Cannot write to {folder}: {error.strerror}.") from error
    missing = [seed for seed in seeds if not seed_path(folder, seed).exists()]
    advance(1 - len(missing) / len(seeds))
    work = (delayed(_collect_seed)(folder, conditions, seed) for seed in missing)
    for _ in Parallel(jobs, return_as="generator_unordered")(work):
        advance(1 / len(seeds))
    return [seed_path(folder, seed) for seed in seeds]


def _collect_seed(folder: Path, conditions: Conditions, seed: int) -> None:
    write_seed(seed_path(folder, seed), conditions, run_seed(conditions, seed))
