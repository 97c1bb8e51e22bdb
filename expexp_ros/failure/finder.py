"""From events to incidents, the same for live robots and for logs: by event times alone."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from math import inf

from expexp_ros.failure.goals import PAIRING_SECONDS, Attempt, Goals
from expexp_ros.failure.history import History
from expexp_ros.failure.incident import GRACE_SECONDS, Incident
from expexp_ros.navigation.scene import Scene
from expexp_ros.task import events
from expexp_ros.task.catalogue import Catalogue
from expexp_ros.task.events import Event, Settings, remember
from expexp_ros.task.fleet import Fleet
from expexp_ros.task.sampler import Sampler
from expexp_ros.task.spatial import GridUpdate
from expexp_ros.task.spec import Task, shipped_task
from expexp_ros.task.state import TaskState
from expexp_ros.task.tracker import LATE_SECONDS, Sample, Tracker, failure_id

REPORT_SECONDS = 5.0
"""How long before a report its cause is looked for."""
MAX_REPORTS = 1024


@dataclass(eq=False)
class _Robot:
    """One robot's goals, and the declared failures that wait for the abort that goes with them."""

    namespace: str
    goals: Goals
    has_servers: bool = False
    state: TaskState | None = None
    declared: list[Incident] = field(default_factory=list)
    due: float = inf


class IncidentFinder:
    """Finds each failed task of each robot once. `task` is that of the model, if there is one."""

    def __init__(self, settings: Settings, catalogue: Catalogue, task: Task | None = None) -> None:
        self._settings = settings
        self._catalogue = catalogue
        self._fleet = Fleet(settings, task)
        self._tracker = Tracker(task or shipped_task())
        self.sampler = Sampler(task, settings) if task else None
        self.samples: list[Sample] = []
        """What the latest task state gave to narrate or to explain."""
        self.due = inf
        """Before this time, nothing can come to count without an event."""
        self._time = -inf
        self._robots: dict[str, _Robot] = {}
        self._history = History(self._fleet)
        self._reported: dict[str, None] = {}

    @property
    def idle(self) -> bool:
        """Whether no goal is under way, and nothing is undecided."""
        return self.due == inf and not any(robot.goals.running for robot in self._robots.values())

    def feed(self, event: Event) -> list[Incident]:
        """The incidents that are settled once this event has come."""
        # What may refuse the event comes first, so that no settled incident is lost with it.
        if isinstance(event, events.State):
            declared = self._hear_state(event)
            return self.advance(event.time) + declared
        samples = self.sampler.feed(event) if self.sampler else []
        incidents = self.advance(event.time)
        match event:
            case events.Goal():
                robot = self._robot_serving(event.action)
                attempt = robot.goals.feed(event)
                if event.status in ("aborted", "lost"):
                    attempt.sample = samples.pop() if samples and self._hears_failures else None
                    attempt.events = self._history.events_of(robot.namespace)
                self._schedule(robot)
            case events.Server():
                self._robot_serving(event.action)
            case events.Report():
                incidents += self._hear_report(event)
            case events.Silence():
                self._history.forget_readings(event.topic)
            case GridUpdate():
                self._history.update_grid(event)
            case events.Begin():
                pass
            case _:
                self._history.add(event)
        return incidents + [found for sample in samples for found in self._hear_mapped(sample)]

    def advance(self, now: float) -> list[Incident]:
        """The incidents that have come to count by `now`. A clock that jumps back starts afresh."""
        jumped_back = now < self._time - LATE_SECONDS
        self._time = now
        if not jumped_back:
            return self._settle(now) if now >= self.due else []
        incidents = self.flush()
        self._history.clear()
        for robot in self._robots.values():
            robot.goals.forget()
        return incidents

    def flush(self) -> list[Incident]:
        """The failures that are still waiting, for when the watch ends."""
        return self._settle(inf)

    def finish(self) -> list[Incident]:
        """What is left at the end of a log, which also ends its last episode."""
        samples = self.sampler.finish() if self.sampler else []
        return self.flush() + [found for sample in samples for found in self._hear_mapped(sample)]

    def id_of(self, report: events.Report) -> str:
        """The failure id under which a report will be published."""
        return failure_id(self._name(self._robot_of(report)), report.episode_id, report.action)

    def scenes(self) -> dict[str, Scene]:
        """What each robot that has actions last published, by its `robot_id`."""
        return {
            self._name(robot): Scene(self._history.events_of(robot.namespace))
            for robot in self._robots.values()
            if robot.has_servers
        }

    def is_busy(self, robot_id: str) -> bool:
        """Whether one of this robot's goals is under way."""
        return any(
            self._name(each) == robot_id and each.goals.running for each in self._robots.values()
        )

    def _robot(self, namespace: str) -> _Robot:
        if namespace not in self._robots:
            goals = Goals(self._settings, self._catalogue, self._fleet.is_named)
            self._robots[namespace] = _Robot(namespace, goals)
        return self._robots[namespace]

    def _robot_serving(self, action: str) -> _Robot:
        robot = self._robot(self._fleet.add(action))
        robot.has_servers = True
        return robot

    def _robot_of(self, report: events.Report) -> _Robot:
        return self._robot(self._fleet.namespace_of(self._settings.resolve(report.action)))

    def _name(self, robot: _Robot) -> str:
        """A robot that has a task state goes by the name in it, unless it was given one."""
        name = self._fleet.robot_id(robot.namespace)
        alone = len(self._tracker.robots) == 1
        if name == events.UNNAMED and alone and robot.state:
            return robot.state.robot_id or name
        return name

    def _hear_report(self, report: events.Report) -> list[Incident]:
        key = self.id_of(report)
        if key in self._reported:
            return []
        remember(self._reported, key, None, MAX_REPORTS)
        robot = self._robot_of(report)
        progress = self._progress(robot)
        incident = Incident(
            robot_id=self._name(robot),
            episode_id=report.episode_id,
            failure_id=key,
            action=report.action,
            stamp=report.time,
            started=report.time - REPORT_SECONDS,
            time=report.time,
            report=report,
            namespace=robot.namespace,
            events=self._history.events_of(robot.namespace),
            stands=lambda: self._progress(robot) == progress,
        )
        return [incident]

    def _progress(self, robot: _Robot) -> tuple:
        """What changes when the robot starts a goal, an episode or an action of its task."""
        own = robot.goals.count, _attempts(robot.state)
        if robot.namespace != self._fleet.root:
            return own
        # A report cannot say which of the robots that share a `task_state` topic it is about.
        sharing = [
            list(episodes)[-1]
            for name, episodes in self._tracker.robots.items()
            if not self._robot_named(name)
        ]
        return own, self._mapped_progress(), sharing

    def _robot_named(self, name: str) -> _Robot | None:
        return self._robots.get(f"{self._fleet.root}/{name.lstrip('/')}")

    def _mapped_progress(self) -> tuple:
        return _attempts(self.sampler.state) if self.sampler else ()

    def _hear_state(self, event: events.State) -> list[Incident]:
        """Of several robots on one topic, only one that is named after a namespace has actions."""
        name = event.state.robot_id
        self.samples = self._tracker.update(event.state)
        robot = self._robot_named(name)
        if not robot and (len(self._tracker.robots) == 1 or name == self._settings.robot_id):
            robot = self._robot(self._fleet.root)
        if robot:
            robot.state = event.state
        incidents = []
        for sample in self.samples:
            if sample.failed_action:
                stands = partial(self._tracker.stands, name, sample.failure_id)
                incident = Incident.of_sample(sample, event.time, stands=stands)
                incidents += self._declare(incident, robot) if robot else [incident]
        return incidents

    @property
    def _hears_failures(self) -> bool:
        return bool(self.sampler and self.sampler.hears_failures)

    def _hear_mapped(self, sample: Sample) -> list[Incident]:
        """A failure that the task file's marks show, or the end of an episode without any."""
        incident = Incident.of_sample(
            sample,
            sample.state.stamp,
            certain=self._hears_failures,
            stands=lambda: self._mapped_progress() == _attempts(sample.state),
        )
        return self._declare(incident, self._robot(self._fleet.root))

    def _declare(self, incident: Incident, robot: _Robot) -> list[Incident]:
        incident = replace(
            incident, namespace=robot.namespace, events=self._history.events_of(robot.namespace)
        )
        if not (robot.has_servers and incident.certain):
            return [incident]
        robot.declared.append(incident)
        self._schedule(robot)
        return []

    def _schedule(self, robot: _Robot) -> None:
        robot.declared = [incident for incident in robot.declared if not robot.goals.pair(incident)]
        times = [robot.goals.due(each, self._patience(robot)) for each in robot.goals.undecided]
        times += [_due(incident, robot) for incident in robot.declared]
        robot.due = min(times, default=inf)
        self.due = min(self.due, robot.due)

    def _patience(self, robot: _Robot) -> float:
        return PAIRING_SECONDS if robot.state or self._hears_failures else GRACE_SECONDS

    def _settle(self, now: float) -> list[Incident]:
        incidents: list[Incident] = []
        for robot in self._robots.values():
            if robot.due <= now:
                incidents += self._take(robot, now)
                self._schedule(robot)
        self.due = min((robot.due for robot in self._robots.values()), default=inf)
        return incidents

    def _take(self, robot: _Robot, now: float) -> Iterator[Incident]:
        for attempts in robot.goals.settle(now, self._patience(robot)):
            yield self._of_goals(robot, attempts)
        yield from (incident for incident in robot.declared if _due(incident, robot) <= now)
        robot.declared = [incident for incident in robot.declared if _due(incident, robot) > now]

    def _of_goals(self, robot: _Robot, attempts: list[Attempt]) -> Incident:
        """A failure that the robot declared too keeps the names that the robot gave it."""
        task = attempts[0]
        origin = robot.goals.origin(*attempts)
        untold = [each for each in attempts if not each.told_as]
        incident = next((each.declared for each in untold if each.declared), None) or Incident(
            robot_id=self._name(robot),
            episode_id=task.goal.goal_id,
            failure_id=failure_id(self._name(robot), task.goal.goal_id, task.goal.action),
            action=task.goal.action,
            stamp=task.ended,
            started=task.started,
            time=task.ended,
            sample=next((each.sample for each in untold if each.sample), None),
            stands=lambda: task.next_started == inf,
        )
        heard_late = [
            event for event in self._history.events_of(robot.namespace) if event.time > origin.ended
        ]
        return replace(
            incident,
            goals=tuple(each.goal for each in attempts),
            origin=origin.goal,
            started=origin.started,
            time=origin.ended,
            namespace=robot.namespace,
            events=[*origin.events, *(e for e in heard_late if e.time < task.next_started)],
        )


def _due(declared: Incident, robot: _Robot) -> float:
    """Until when a declared failure waits for an abort."""
    return declared.time + (PAIRING_SECONDS if robot.goals.running else GRACE_SECONDS)


def _attempts(state: TaskState | None) -> tuple:
    return (state.episode_id, *(action.attempt for action in state.actions)) if state else ()
