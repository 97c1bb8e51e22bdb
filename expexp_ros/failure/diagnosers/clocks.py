"""Compare a sensor's stamps with the clock of the robot's servers, and not the observer's."""

from collections import Counter
from collections.abc import Sequence

from expexp_ros.failure.incident import Incident
from expexp_ros.task.events import Goal, Heard
from expexp_ros.task.spatial import Grid

SKEW_SECONDS = 1.0
OTHER_EPOCH_SECONDS = 1e6
"""Stamps this far from a clock mean that only one side uses simulated time."""
HORIZON_SECONDS = 3.0
"""How long after its last reading a simulated clock is taken to go on as it did."""


class ServerClock:
    """The servers' clock, as their goals and costmaps show it. A simulation's has any rate."""

    def __init__(self, incident: Incident, steps: Sequence[Goal] = ()) -> None:
        grids = [grid for grid in incident.recent(Grid) if grid.topic.endswith("costmap")]
        counts = Counter(grid.topic for grid in grids)  # A lone one may be latched, and old.
        starts = [step for step in steps if step.status == "active"]
        readings = [(g.time, g.stamp - g.time) for g in grids if g.stamp and counts[g.topic] > 1]
        readings += [(s.time, s.clock_offset) for s in starts if s.clock_offset is not None]
        if not steps and incident.origin and incident.origin.clock_offset is not None:
            readings.append((incident.started, incident.origin.clock_offset))
        self._readings = sorted(readings)
        """When the clock was seen, and how far it was then ahead of the observer's."""

    def skew_of(self, messages: Sequence[Heard]) -> float:
        """By how many seconds a sensor's stamps are off; 0 if that cannot be told."""
        if not messages[-1].stamp:
            return 0.0
        time, offset = self._readings[-1] if self._readings else (0.0, 0.0)
        if abs(offset) < SKEW_SECONDS:
            skew = min(abs(each.stamp - each.time - offset) for each in messages[-3:])
            return skew if self._readings or skew < OTHER_EPOCH_SECONDS else 0.0
        earlier = [each for each in self._readings if 1 < time - each[0] < 10 * HORIZON_SECONDS]
        drift = (offset - earlier[-1][1]) / (time - earlier[-1][0]) if earlier else 0.0
        until = time + (HORIZON_SECONDS if earlier else 0.0)
        nearest = sorted(messages, key=lambda each: abs(each.time - until))[:3]
        if abs(nearest[0].time - until) > 2 * HORIZON_SECONDS:
            return 0.0
        return min(abs(m.stamp - m.time - offset - drift * (m.time - time)) for m in nearest)
