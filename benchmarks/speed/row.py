"""One line of the speed table: a piece of work, timed beside its baseline."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    """A measurement and its baseline, in the same unit. Lower is better for both.

    The target is `within` times the baseline at most, or `faster` times faster at least.
    """

    work: str
    baseline: str
    baseline_value: float
    value: float
    unit: str
    within: float | None = None
    faster: float | None = None

    def cells(self) -> list[str]:
        """Return the work, the baseline, the measurement, the ratio and the target, as text."""
        ratio = self.value / self.baseline_value
        if self.faster:
            result, target, met = (
                f"{1 / ratio:.1f}x faster",
                f"{self.faster:g}x",
                1 / ratio >= self.faster,
            )
        else:
            assert self.within
            result, target, met = f"{ratio:.2f}x", f"within {self.within:g}x", ratio <= self.within
        return [
            self.work,
            f"{self.baseline}: {_rounded(self.baseline_value)} {self.unit}",
            f"{_rounded(self.value)} {self.unit}",
            result,
            target if met else f"{target}, **missed**",
        ]


def _rounded(number: float) -> str:
    return f"{float(f'{number:.3g}'):,g}"
