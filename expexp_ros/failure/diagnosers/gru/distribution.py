"""Check whether inputs are like those of the failures from which a cause was learned.

A network always prefers some cause. Before that cause is given, each signal must lie about where
it did in that cause's training examples.
"""

import torch
from torch import Tensor, nn

from expexp_ros.failure.diagnosers.gru.inputs import STATISTICS
from expexp_ros.failure.diagnosers.gru.network import known_deviation

FALSE_ALARMS = 0.004
"""The share of known failures, held out from the ranges, that the threshold lets be refused."""
MIN_THRESHOLD = 0.5
_SPREAD = 0.3
"""How much of a signal's deviation over all causes is added to the width of each range."""
_FOLDS = 10
_LEVELS = [STATISTICS.index(name) for name in ("last", "mean", "min", "max")]


class DistributionCheck(nn.Module):
    """Tells out-of-distribution inputs, by each cause's range of each signal and of its absence."""

    def __init__(self, causes: int, signals: int) -> None:
        super().__init__()
        size = (len(_LEVELS) + 1) * signals
        self.low = nn.Buffer(torch.zeros(causes, size))
        self.high = nn.Buffer(torch.zeros(causes, size))
        self.unit = nn.Buffer(torch.ones(size))
        self.threshold = nn.Buffer(torch.tensor(MIN_THRESHOLD))

    def fit(self, summary: Tensor, causes: Tensor, groups: Tensor) -> None:
        """Learn the ranges, and set the threshold from these known failures alone."""
        values = _values(summary).double()
        least = 1e-3 * values.abs().nanmean(0).nan_to_num()
        self.unit[:] = known_deviation(values).maximum(least).clamp(1e-6)
        scores = []
        for fold in range(_FOLDS):
            kept = groups % _FOLDS != fold
            self._set_ranges(values[kept], causes[kept])
            held = ~kept & torch.isin(causes, causes[kept])
            scores.append(self._excess(summary[held]).gather(1, causes[held, None])[:, 0])
        self._set_ranges(values, causes)
        held_out = torch.cat(scores)
        if len(held_out):
            # Few examples cannot show so rare a score. It is taken to grow with its rarity.
            rarity = max(1 / (FALSE_ALARMS * len(held_out)), 1.0)
            rare = float(held_out.quantile(1 - FALSE_ALARMS)) * rarity
            self.threshold.fill_(max(rare, MIN_THRESHOLD))

    def fits(self, summary: Tensor) -> Tensor:
        """For each sample and cause, whether the inputs are like that cause's."""
        return self._excess(summary) <= self.threshold

    def _excess(self, summary: Tensor) -> Tensor:
        """How far the farthest signal lies outside each cause's range, in widths of that range."""
        values = _values(summary)[:, None]
        width = self.high - self.low + _SPREAD * self.unit
        outside = (self.low - values).maximum(values - self.high) / width
        return outside.nan_to_num().amax(2).clamp(0, 1e6)

    def _set_ranges(self, values: Tensor, causes: Tensor) -> None:
        for cause in causes.unique():
            ends = values[causes == cause].nanquantile(values.new_tensor([0, 1]), 0)
            self.low[cause], self.high[cause] = ends.nan_to_num()


def _values(summary: Tensor) -> Tensor:
    unknown = summary[:, STATISTICS.index("mean")].isnan()
    return torch.cat((summary[:, _LEVELS].flatten(1), unknown), 1)
