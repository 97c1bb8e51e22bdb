import pytest

from expexp_ros.evaluation.failure import advice, datasets, reproduction
from expexp_ros.task.dataset import Conditions
from expexp_ros.task.explanation import Recovery


def test_no_score_uses_a_seed_of_training_or_of_another_score():
    standard = [one for one in vars(datasets).values() if isinstance(one, datasets.Dataset)]
    seeds = [seed for dataset in standard for seed in dataset.seeds]
    assert len(standard) > 2
    assert len(seeds) == len(set(seeds))


def test_a_retry_succeeds_only_after_the_right_advice():
    given = [Recovery("", "bring_closer", "milk"), Recovery(), Recovery("", "move_aside", "")]
    retries = advice.retry(Conditions(()), "too_far", 2_000_000, given)
    assert retries[1:] == ([True, False, False], False, False)


def test_a_failure_with_no_advice_counts_against_the_bystanders_share():
    summary = advice.summarise(
        [
            advice.Retries(["move_aside"], [True], False, False),
            advice.Retries([""], [False], False, None),
            advice.Retries(["call_technician"], [True], True, None),
        ]
    )
    assert summary["bystander"]["advised"] == [0.5]
    assert summary["technician"] == {"failures": 1, "advised": [1], "unadvised": 1}


def test_the_papers_figure_counts_progress_too():
    pairs = [("no failure", "no failure")] * 8 + [("too_far", "too_far"), ("too_far", "cluttered")]
    summary = reproduction.summarise(pairs)
    assert (summary["exact_match"], summary["exact_match_on_failures"]) == pytest.approx((0.9, 0.5))
    assert len(summary["confusion"]) == 7
