"""Seeds of episodes, in ranges that keep training and scoring apart."""

import numpy as np

from expexp_ros.why_not.learn import FIRST_SEED

SCORING_SEEDS = range(5_000_000, 6_000_000)
TRAINING_SEEDS = range(FIRST_SEED, 2**31)


def draw_training_seed(rng: np.random.Generator) -> int:
    return int(rng.integers(TRAINING_SEEDS.start, TRAINING_SEEDS.stop))
