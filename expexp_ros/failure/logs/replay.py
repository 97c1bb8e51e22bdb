"""Go through logs as the monitor went through the live run."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from expexp_ros.errors import ExpexpError
from expexp_ros.failure.incidents import Case, Investigator
from expexp_ros.sources.run import Run, Warn
from expexp_ros.task.catalogue import Sentences
from expexp_ros.task.events import Begin, Event, Goal, State, remember
from expexp_ros.task.spec import Task
from expexp_ros.task.state import Status
from expexp_ros.task.tracker import MAX_ROBOTS, Tracker

GOAL_NOTES = {"active": "started"}
STATUS_NOTES = {Status.ACTIVE: "started", Status.SUCCEEDED: "succeeded", Status.FAILED: "failed"}


@dataclass(frozen=True)
class Moment:
    """A line of an episode's timeline: a failure, a note, or neither at the episode's start."""

    episode: str
    time: float
    note: str = ""
    case: Case | None = None


class Replay:
    """Iterates over one run's moments.

    Without a `task`, `task_of_states` is asked for one if the log turns out to hold task states.
    """

    def __init__(
        self,
        run: Run,
        sentences: Sentences,
        task: Task | None,
        warn: Warn,
        task_of_states: Callable[[], Task] | None = None,
    ) -> None:
        self._run, self._warn, self._task_of_states = run, warn, task_of_states
        self._investigator = Investigator(run.settings, sentences, task)
        self._names: deque[tuple[float, str]] = deque(maxlen=1024)
        self._open = ""
        self._expects_statuses = bool(task and task.mapping.reports_failures)
        self._actions: dict[tuple[str, str], list[tuple[str, Status, int]]] = {}

    def __iter__(self) -> Iterator[Moment]:
        empty = True
        try:
            for moment in self._go_through():
                empty = False
                yield moment
        except ExpexpError as error:
            raise ExpexpError(f"{self._run.origin}: {error}") from error
        sampler, origin = self._investigator.sampler, self._run.origin
        if sampler and sampler.unheard and self._names and not self._actions:
            self._warn(f"{origin}: {self._names[0][1]} has no {', '.join(sampler.unheard)}.")
        elif self._open and sampler and self._expects_statuses and not sampler.hears_failures:
            self._warn(f"{origin} has no action statuses, so each episode is judged at its end.")
        elif empty and self._names and sampler:
            self._warn(f"{origin}: no episode starts in this log.")
        elif empty and self._names:
            self._warn(f"{origin} has no action statuses, so only a model can explain it.")

    def _go_through(self) -> Iterator[Moment]:
        for event in self._run.events:
            if isinstance(event, State) and not self._investigator.tracker and self._task_of_states:
                self._investigator.tracker = Tracker(self._task_of_states())
            try:
                cases = self._investigator.feed(event)
            except ExpexpError as error:
                if not isinstance(event, State):
                    raise
                self._warn(f"{self._run.origin}: a task state was left out. {error}")
                continue
            yield from self._notes(event)
            for case in cases:
                yield self._place(case)
        yield from map(self._place, self._investigator.finish())

    def _notes(self, event: Event) -> Iterator[Moment]:
        sampler = self._investigator.sampler
        if isinstance(event, Begin) and not (sampler and sampler.episode):
            self._names.append((event.time, event.name))
        if sampler and sampler.episode not in ("", self._open):
            self._open = sampler.episode
            self._names.append((event.time, self._open))
            yield Moment(self._open, event.time)
        if isinstance(event, Goal):
            note = f"{event.action} {GOAL_NOTES.get(event.status, event.status)}"
            yield Moment(self._names[-1][1], event.time, note)
        elif isinstance(event, State):
            state = event.state
            # As plain tuples, which compare several times faster.
            actions = [(action.name, action.status, action.attempt) for action in state.actions]
            before = self._actions.get(key := (state.robot_id, state.episode_id), [])
            if actions == before:
                return
            remember(self._actions, key, actions, MAX_ROBOTS)
            for name, status, attempt in actions:
                if (name, status, attempt) not in before and status in STATUS_NOTES:
                    yield Moment(state.episode_id, state.stamp, f"{name} {STATUS_NOTES[status]}")

    def _place(self, case: Case) -> Moment:
        """A goal's failure belongs to the episode in which it aborted, not where it settled."""
        if case.sample:
            return Moment(case.sample.state.episode_id, case.sample.state.stamp, case=case)
        time = case.finding.explanation.stamp if case.finding else 0.0
        names = (name for start, name in reversed(self._names) if start <= time)
        return Moment(next(names, self._names[-1][1]), time, case=case)
