"""Whether evidence is like that of the failures from which a cause was learned.

A network always prefers some cause. Before that cause is given, each signal must lie about where
it did in that cause's training examples.
"""

import torch
from torch import Tensor, nn

from expexp_ros.failure.diagnosers.gru.inputs import STATISTICS

FALSE_ALARMS = 0.004
"""The share of known failures, held out from the ranges, that the threshold lets be refused."""
MIN_THRESHOLD = 0.5
_SPREAD = 0.3
"""How much of a signal's deviation over all causes is added to the width of each range."""
_FOLDS = 10
_LEVELS = [STATISTICS.index(name) for name in ("last", "mean", "min", "max")]


class Familiarity(nn.Module):
    """For each cause, the usual range of each signal, and of whether it is known at all."""

    low: Tensor
    high: Tensor
    unit: Tensor
    threshold: Tensor

    def __init__(self, causes: int, signals: int) -> None:
        super().__init__()
        size = (len(_LEVELS) + 1) * signals
        self.register_buffer("low", torch.zeros(causes, size))
        self.register_buffer("high", torch.zeros(causes, size))
        self.register_buffer("unit", torch.ones(size))
        self.register_buffer("threshold", torch.tensor(MIN_THRESHOLD))

    def fit(self, summary: Tensor, causes: Tensor, groups: Tensor) -> None:
        """Learn the ranges, and set the threshold from these known failures alone."""
        values = _values(summary).double()
        spread = ((values - values.nanmean(0)) ** 2).nanmean(0).sqrt().nan_to_num()
        self.unit[:] = spread.maximum(1e-3 * values.abs().nanmean(0).nan_to_num()).clamp(1e-6)
        scores = []
        for fold in range(_FOLDS):
            kept = groups % _FOLDS != fold
            self._set_ranges(values[kept], causes[kept])
            held = ~kept & torch.isin(causes, causes[kept])
            scores.append(self._strangeness(summary[held]).gather(1, causes[held, None])[:, 0])
        self._set_ranges(values, causes)
        if len(held_out := torch.cat(scores)):
            # Few examples cannot show so rare a score. It is taken to grow with its rarity.
            rarity = max(1 / (FALSE_ALARMS * len(held_out)), 1.0)
            rare = float(held_out.quantile(1 - FALSE_ALARMS)) * rarity
            self.threshold.fill_(max(rare, MIN_THRESHOLD))

    def fits(self, summary: Tensor) -> Tensor:
        """For each sample and cause, whether the evidence is like that cause's."""
        return self._strangeness(summary) <= self.threshold

    def _strangeness(self, summary: Tensor) -> Tensor:
        """How far the strangest signal lies outside each cause's range, in widths of that range."""
        values, low, high = _values(summary)[:, None], self.low, self.high
        outside = (low - values).maximum(values - high) / (high - low + _SPREAD * self.unit)
        return outside.nan_to_num().amax(2).clamp(0, 1e6)

    def _set_ranges(self, values: Tensor, causes: Tensor) -> None:
        for cause in causes.unique():
            own = values[causes == cause]
            ends = own.nanquantile(torch.tensor([0.0, 1.0], dtype=own.dtype), 0).nan_to_num()
            self.low[cause], self.high[cause] = ends


def _values(summary: Tensor) -> Tensor:
    unknown = summary[:, STATISTICS.index("mean")].isnan()
    return torch.cat((summary[:, _LEVELS].flatten(1), unknown), 1)
