"""From events to incidents, the same for live robots and for logs: by event times alone."""

import re
from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from functools import partial
from math import inf

from expexp_ros.failure.drives import Drives
from expexp_ros.failure.goals import PAIRING_SECONDS, Attempt, Goals
from expexp_ros.failure.history import History
from expexp_ros.failure.incident import GRACE_SECONDS, Incident
from expexp_ros.failure.startup import Startup
from expexp_ros.navigation.places import Places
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
STARTUP_ACTION = "bringup"
_COSTMAP_PARENT = re.compile(r"/\w*costmap(?=/)")
MAX_GAP_SECONDS = 60.0
MAX_REPORTS = 1024


@dataclass(eq=False)
class _Robot:
    """One robot's goals, and the declared failures that wait for the abort that goes with them."""

    namespace: str
    goals: Goals
    drives: Drives
    startup: Startup
    has_servers: bool = False
    state: TaskState | None = None
    declared: list[Incident] = field(default_factory=list)
    due: float = inf


class IncidentFinder:
    """Finds each failed task of each robot once. `task` is that of the model, if there is one.

    With an `executor`, drives are examined there, so that a large map delays no other robot.
    """

    def __init__(
        self,
        settings: Settings,
        catalogue: Catalogue,
        task: Task | None = None,
        places: Places | None = None,
        executor: Executor | None = None,
    ) -> None:
        self._places = places or Places()
        self._executor = executor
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
        incidents = self._feed(event)
        return [each if each.said_at else replace(each, said_at=event.time) for each in incidents]

    def _feed(self, event: Event) -> list[Incident]:
        # What may refuse the event comes first, so that no settled incident is lost with it.
        if isinstance(event, events.State):
            declared = self._hear_state(event)
            return self.advance(event.time) + declared
        samples = self.sampler.feed(event) if self.sampler else []
        incidents = self.advance(event.time)
        match event:
            case events.Goal():
                is_failure = event.status in ("aborted", "lost") and self._hears_failures
                self._hear_goal(event, samples.pop() if samples and is_failure else None)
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
                if isinstance(event, events.Log | events.Lifecycle) and Startup.concerns(event):
                    self._hear_of_startup(event)
        return incidents + [found for sample in samples for found in self._hear_mapped(sample)]

    def advance(self, now: float) -> list[Incident]:
        """The incidents that have come to count by `now`. A clock that jumps back starts afresh."""
        jumped_back = now < self._time - LATE_SECONDS
        incidents = self.flush() if jumped_back else self._catch_up(now)
        self._time = now
        if not jumped_back:
            return incidents
        self._history.clear()
        for robot in self._robots.values():
            robot.goals.forget()
            robot.drives.forget()
            robot.startup.end(-inf)
        return incidents

    def _catch_up(self, now: float) -> list[Incident]:
        """Between two events of a log, go through the times at which a live node would wake."""
        incidents = []
        while self.due <= now:
            self._time = now if self._executor else max(self.due, self._time, now - MAX_GAP_SECONDS)
            incidents += self._settle(self._time)
            if self._time == now:
                break
        return incidents

    def flush(self) -> list[Incident]:
        """The failures that are still waiting, for when the watch ends."""
        return self._settle(inf)

    def finish(self) -> list[Incident]:
        """What is left at the end of a log, which also ends its last episode."""
        samples = self.sampler.finish() if self.sampler else []
        mapped = (found for sample in samples for found in self._hear_mapped(sample))
        return self.flush() + [replace(each, said_at=self._time) for each in mapped]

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
            describe = partial(self._describe, namespace)
            drives = Drives(goals, self._catalogue, self._places, describe, self._executor)
            startup = Startup(self._catalogue, self._places, partial(describe, None))
            self._robots[namespace] = _Robot(namespace, goals, drives, startup)
        return self._robots[namespace]

    def _describe(self, namespace: str, task: Attempt | None, now: float) -> Incident:
        """A goal, or else the robot's bring-up, as an incident with all that has been heard."""
        name = self._name(self._robots[namespace])
        episode = task.goal.goal_id if task else f"{now:.0f}"
        action = task.goal.action if task else STARTUP_ACTION
        return Incident(
            robot_id=name,
            episode_id=episode,
            failure_id=failure_id(name, episode, action),
            action=action,
            stamp=now,
            started=task.started if task else now,
            time=now,
            goals=(task.goal,) if task else (),
            origin=task.goal if task else None,
            namespace=namespace,
            events=self._history.events_of(namespace),
        )

    def _hear_goal(self, goal: events.Goal, sample: Sample | None) -> None:
        robot = self._robot_serving(goal.action)
        attempt = robot.goals.feed(goal)
        if goal.status in ("aborted", "lost"):
            attempt.sample = sample
            attempt.events = self._history.events_of(robot.namespace)
        robot.drives.feed(attempt)
        if goal.status == "active" and self._catalogue.entry(goal).drives:
            robot.startup.end(goal.time)
        self._schedule(robot)

    def _hear_of_startup(self, event: events.Log | events.Lifecycle) -> None:
        """A stack that never started has sent no status, so a node's name shows its namespace."""
        node = _COSTMAP_PARENT.sub("", event.topic)
        robot = self._robot(self._fleet.add_node(node))
        if not robot.drives.is_driving:
            robot.startup.feed(event)
            self._schedule(robot)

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
        robot.due = min(robot.drives.due, robot.startup.due, *times)
        self.due = min(self.due, robot.due)

    def _patience(self, robot: _Robot) -> float:
        return PAIRING_SECONDS if robot.state or self._hears_failures else GRACE_SECONDS

    def _settle(self, now: float) -> list[Incident]:
        incidents: list[Incident] = []
        for robot in self._robots.values():
            if robot.due <= now:
                said_at = (
                    now if now < inf else max(self._time, robot.due if robot.due < inf else -inf)
                )
                incidents += [replace(each, said_at=said_at) for each in self._take(robot, now)]
                self._schedule(robot)
        self.due = min((robot.due for robot in self._robots.values()), default=inf)
        return incidents

    def _take(self, robot: _Robot, now: float) -> Iterator[Incident]:
        yield from robot.drives.settle(min(now, self._time), is_last=now == inf)
        yield from robot.startup.settle(now) if robot.startup.due < inf else ()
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
        if any(each.was_stuck for each in attempts):
            incident = replace(incident, failure_id=f"{incident.failure_id}/end")
        heard_late = [
            event for event in self._history.events_of(robot.namespace) if event.time > origin.ended
        ]
        return replace(
            incident,
            goals=tuple(each.goal for each in attempts),
            origin=origin.goal,
            findings=next((each.findings for each in attempts if each.findings), ()),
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
