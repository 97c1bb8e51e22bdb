"""Count right and wrong cases into scores."""

from collections import defaultdict

import numpy as np

type Scores = dict[str, dict[str, float]]
"""Each measure's `value`, and the `count` of cases behind it."""


class Tally:
    """Gathers the cases of each measure, and gives the share that were right."""

    def __init__(self) -> None:
        self._cases: dict[str, list[bool]] = defaultdict(list)

    def add(self, measure: str, right: bool | np.bool_ | np.ndarray) -> None:
        """Add one case, or an array of them."""
        self._cases[measure].extend(map(bool, np.atleast_1d(right)))

    def scores(self) -> Scores:
        return {
            measure: {"value": float(np.mean(cases)), "count": len(cases)}
            for measure, cases in sorted(self._cases.items())
            if cases
        }
