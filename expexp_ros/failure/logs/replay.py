"""Go through a log as the explaining node went through the live run, episode by episode."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

from expexp_ros.errors import ExpexpError
from expexp_ros.failure.finder import IncidentFinder
from expexp_ros.failure.incident import Incident
from expexp_ros.navigation.places import Places
from expexp_ros.sources.run import Run, Warn
from expexp_ros.task.catalogue import Catalogue
from expexp_ros.task.events import Begin, Event, Goal, State, remember
from expexp_ros.task.spec import Task
from expexp_ros.task.state import Status, TaskState
from expexp_ros.task.tracker import MAX_ROBOTS

GOAL_NOTES = {"active": "started", "lost": "lost its server"}
STATUS_NOTES = {Status.ACTIVE: "started", Status.SUCCEEDED: "succeeded", Status.FAILED: "failed"}


@dataclass(frozen=True)
class Moment:
    """A line of an episode's timeline: an incident, a note, or neither at the episode's start."""

    episode: str
    time: float
    note: str = ""
    incident: Incident | None = None


class Replay:
    """Iterates over one run's moments."""

    def __init__(
        self,
        run: Run,
        catalogue: Catalogue,
        task: Task | None,
        warn: Warn,
        places: Places | None = None,
    ) -> None:
        self._run = run
        self._warn = warn
        self._finder = IncidentFinder(run.settings, catalogue, task, places)
        self._names: deque[tuple[float, str]] = deque(maxlen=1024)
        self._open = ""
        self._expects_statuses = bool(task and task.mapping.reports_failures)
        self._actions: dict[tuple[str, str], list[tuple[str, Status, int]]] = {}

    def __iter__(self) -> Iterator[Moment]:
        origin = self._run.origin
        empty = True
        try:
            for moment in self._go_through():
                empty = False
                yield moment
        except ExpexpError as error:
            raise ExpexpError(f"{origin}: {error}") from error
        sampler = self._finder.sampler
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
            try:
                incidents = self._finder.feed(event)
            except ExpexpError as error:
                if not isinstance(event, State):
                    raise
                self._warn(f"{self._run.origin}: a task state was left out. {error}")
                continue
            yield from self._notes(event)
            yield from (self._place(each) for each in incidents if not each.is_repeat)
        yield from (self._place(each) for each in self._finder.finish() if not each.is_repeat)

    def _notes(self, event: Event) -> Iterator[Moment]:
        episode = self._finder.sampler.episode if self._finder.sampler else ""
        if isinstance(event, Begin) and not episode:
            self._names.append((event.time, event.name))
        if episode not in ("", self._open):
            self._open = episode
            self._names.append((event.time, episode))
            yield Moment(episode, event.time)
        if isinstance(event, Goal):
            note = f"{event.action} {GOAL_NOTES.get(event.status, event.status)}"
            yield Moment(self._names[-1][1], event.time, note)
        elif isinstance(event, State):
            yield from self._changes(event.state)

    def _changes(self, state: TaskState) -> Iterator[Moment]:
        # As plain tuples, which compare several times faster.
        actions = [(action.name, action.status, action.attempt) for action in state.actions]
        key = state.robot_id, state.episode_id
        before = self._actions.get(key, [])
        if actions == before:
            return
        remember(self._actions, key, actions, MAX_ROBOTS)
        for name, status, attempt in actions:
            if (name, status, attempt) not in before and status in STATUS_NOTES:
                yield Moment(state.episode_id, state.stamp, f"{name} {STATUS_NOTES[status]}")

    def _place(self, incident: Incident) -> Moment:
        """A goal's failure belongs to the episode in which it aborted, not where it settled."""
        if incident.sample:
            state = incident.sample.state
            return Moment(state.episode_id, state.stamp, incident=incident)
        names = (name for start, name in reversed(self._names) if start <= incident.stamp)
        return Moment(next(names, self._names[-1][1]), incident.stamp, incident=incident)
