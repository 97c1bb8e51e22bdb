"""Decide which aborted goals are failed tasks, and which goal holds the cause."""

from dataclasses import dataclass, field
from math import inf

from expexp_ros.failure.diagnosers.checks import Checks, Observation
from expexp_ros.task.catalogue import CANCELED, Sentences
from expexp_ros.task.events import Goal, Settings, remember
from expexp_ros.task.explanation import UNKNOWN

GRACE_SECONDS = 0.5
"""The aborts of a goal and of those that it ran may be heard this far apart, in either order."""
PREEMPTION_SECONDS = 1.0
MAX_GOALS = 1024


@dataclass(eq=False)
class Abort:
    """An aborted goal and what the checks saw then. `due` is when it counts as a failure."""

    goal: Goal
    started: float
    observations: list[Observation]
    due: float = inf
    told: bool = False
    inner: list["Abort"] = field(default_factory=list)
    """The aborts during this goal that nothing made good, the likeliest cause first."""


class Aborts:
    """Driven by event times alone, so that a log gives what the live run gave."""

    def __init__(self, settings: Settings, sentences: Sentences, checks: Checks) -> None:
        self._sentences, self._checks = sentences, checks
        self._top_level = set(map(settings.resolve, settings.actions))
        self._settling_time = settings.settling_time
        self._active: dict[str, Goal] = {}
        self._pending: dict[str, Abort] = {}
        self._unmended: dict[str, tuple[float, Abort]] = {}
        """For each action: since when it has been failing, and its latest abort."""

    @property
    def idle(self) -> bool:
        return not (self._active or self._pending)

    def pending_near(self, time: float) -> list[Abort]:
        """The undecided aborts that came at about this time."""
        return [a for a in self._pending.values() if abs(a.goal.time - time) <= GRACE_SECONDS]

    def feed(self, goal: Goal) -> None:
        if goal.status == "active":
            remember(self._active, goal.goal_id, goal, MAX_GOALS)
            self._note_retry(goal)
            return
        start = self._active.pop(goal.goal_id, goal)
        if start is goal:
            self._note_retry(goal)
        if goal.status == "aborted" and not self._was_stopped(goal):
            observations = self._checks.observe(goal.time, start.clock_offset)
            self._add(Abort(goal, start.time, observations))
            return
        self._unmended.pop(goal.action, None)
        self._drop([a for a in self._pending.values() if self._ran(start, a.goal)])

    def _note_retry(self, goal: Goal) -> None:
        if not self._top_level:
            self._drop([a for a in self._pending.values() if a.goal.action == goal.action])

    def _was_stopped(self, goal: Goal) -> bool:
        """Nav2 aborts a goal, with no code, when a newer one takes its place."""
        newer = [g for g in self._active.values() if g.action == goal.action]
        replaced = any(goal.time - other.time < PREEMPTION_SECONDS for other in newer)
        if replaced and not self._sentences.code_of(goal):
            return True
        return self._sentences.cause_of(goal) == CANCELED

    def _add(self, abort: Abort) -> None:
        goal = abort.goal
        # A run of failures begins anew with each task.
        earliest = min((start.time for start in self._active.values()), default=abort.started)
        since = self._unmended.get(goal.action, (-inf,))[0]
        since = since if since >= earliest else goal.time
        remember(self._unmended, goal.action, (since, abort), MAX_GOALS)
        if not self._top_level:
            abort.due = goal.time + max(self._settling_time, GRACE_SECONDS)
        elif goal.action in self._top_level:
            abort.due = goal.time + GRACE_SECONDS
        else:
            return
        remember(self._pending, goal.goal_id, abort, MAX_GOALS)

    def _ran(self, parent: Goal, child: Goal) -> bool:
        """Whether `child` is known to be part of `parent`, given as it started."""
        part = not self._top_level and self._sentences.runs(parent, child)
        return part and parent.time <= child.time + GRACE_SECONDS

    def _encloses(self, outer: Abort, inner: Abort) -> bool:
        """Whether `inner` was part of `outer`. A goal with a cause of its own needs no other."""
        if inner.goal.action in (outer.goal.action, *self._top_level):
            return False
        if not outer.started <= inner.goal.time <= outer.goal.time + GRACE_SECONDS:
            return False
        if self._sentences.type_of(outer.goal).runs:
            return self._sentences.runs(outer.goal, inner.goal)
        own_cause = self._sentences.cause_of(outer.goal) != UNKNOWN
        if own_cause or self._sentences.runs(inner.goal, outer.goal):
            return False
        return bool(self._top_level) or outer.started < inner.started

    def _drop(self, aborts: list[Abort]) -> None:
        for abort in aborts:
            del self._pending[abort.goal.goal_id]

    def settle(self, now: float) -> list[Abort]:
        """The aborts that have come to count as failures by `now`, each returned once."""
        failures = []
        for abort in [abort for abort in self._pending.values() if abort.due <= now]:
            held = now < inf and any(self._ran(goal, abort.goal) for goal in self._active.values())
            if held or abort.goal.goal_id not in self._pending:
                continue
            covered = any(self._encloses(outer, abort) for outer in self._pending.values())
            self._drop([abort])
            if covered:
                continue
            self._fill_inner(abort)
            abort.told = True
            if not any(inner.told for inner in abort.inner):
                failures.append(abort)
        return failures

    def _fill_inner(self, abort: Abort) -> None:
        within = [pair for pair in self._unmended.values() if self._encloses(abort, pair[1])]
        within.sort(key=lambda pair: (self._sentences.type_of(pair[1].goal).is_recovery, pair[0]))
        abort.inner = [inner for _, inner in within]
        self._drop([inner for inner in self._pending.values() if self._encloses(abort, inner)])
        for inner in abort.inner:
            del self._unmended[inner.goal.action]
