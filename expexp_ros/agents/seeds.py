"""Seeds of episodes, in ranges that keep training and scoring apart."""

import numpy as np

SCORING_SEEDS = range(5_000_000, 6_000_000)
TRAINING_SEEDS = range(10_000_000, 2**31)


def training_seed(rng: np.random.Generator) -> int:
    return int(rng.integers(TRAINING_SEEDS.start, TRAINING_SEEDS.stop))
