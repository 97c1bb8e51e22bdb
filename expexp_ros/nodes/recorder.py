"""Save what the monitor would see, in one file for each episode."""

from collections.abc import Collection
from math import inf
from pathlib import Path
from typing import override

import expexp_ros.msg as msg
from expexp_ros.errors import ExpexpError
from expexp_ros.failure.finder import IncidentFinder
from expexp_ros.failure.incident import GRACE_SECONDS
from expexp_ros.nodes.support import qos
from expexp_ros.nodes.support.base import BaseNode
from expexp_ros.nodes.support.graph import GraphSource, declare_settings
from expexp_ros.sources.recording import Recorder
from expexp_ros.sources.translate import Translator
from expexp_ros.task.catalogue import load_catalogue
from expexp_ros.task.events import Begin, Event, Goal, Report, Server, State, remember
from expexp_ros.task.spec import Task
from expexp_ros.task.tracker import MAX_ROBOTS


class RecorderNode(BaseNode):
    """An episode ends as the task file says, or else when the robot's goals have come to rest."""

    def __init__(self, folder: Path, task: Task | None, topics: Collection[str]) -> None:
        super().__init__("expexp_recorder")
        settings = declare_settings(self)
        marks = task.mapping.episode if task else None
        self._marked = bool(marks and (marks.ends or marks.fails))
        self._rest = 0.0 if settings.actions else settings.settling_time
        if self._marked:
            self._rest = GRACE_SECONDS  # For the abort that goes with the episode's end.
        self._finder = IncidentFinder(settings, load_catalogue().without_drives(), task)
        self._recorder = Recorder(folder, settings)
        self._busy_at = inf
        """When something last happened in this file; infinite if nothing has."""
        self._episodes: dict[tuple[str, str], None] = {}
        self._holds_episode = False
        self._holds_goal = False
        self.saved = 0
        self.error: ExpexpError | None = None
        self._finder.feed(Begin(self.now(), self._recorder.path.stem))
        self.create_subscription(
            msg.FailureExplanation, "failure_explanation", self._on_explanation, qos.STREAM
        )
        translator = Translator(settings, task, topics, everything=not topics)
        self._graph = GraphSource(self, translator, self._on_event, self._on_time)

    def _on_explanation(self, said: msg.FailureExplanation) -> None:
        """Calls of `report_failure` can be seen only by what the monitor makes of them."""
        if said.source == said.SOURCE_REPORT:
            advice = "" if said.recovery_verb else said.recovery
            self._graph.emit(
                Report(
                    self.now(), said.failed_action, said.episode_id, said.cause, said.text, advice
                )
            )

    def _on_event(self, event: Event) -> None:
        try:
            if isinstance(event, State):
                self._follow_episodes(event)
            self._recorder.write(event)
        except ExpexpError as error:
            self.error = error  # Raised from here, it would only be logged.
        self._holds_goal |= isinstance(event, Goal)
        if self._finder.feed(event) or self._busy:
            self._busy_at = event.time

    def _follow_episodes(self, event: State) -> None:
        """A robot that publishes `task_state` names its own episodes."""
        key = event.state.robot_id, event.state.episode_id
        if key not in self._episodes:
            if self._holds_episode:
                self._next_file(event.time)
            self._holds_episode = True
        remember(self._episodes, key, None, MAX_ROBOTS)

    @property
    def _busy(self) -> bool:
        sampler = self._finder.sampler
        return bool(sampler.episode) if self._marked and sampler else not self._finder.idle

    def _on_time(self, now: float) -> bool:
        self._finder.advance(now)
        if not self._busy and now >= self._busy_at + self._rest:
            self._next_file(now)
        return True

    def _next_file(self, now: float) -> None:
        self._save()
        self._recorder.begin()
        self._busy_at = inf
        self._holds_episode = False
        self._holds_goal = False
        self._finder.feed(Begin(now, self._recorder.path.stem))
        for action in self._graph.actions:
            self._recorder.write(Server(now, action))

    def _save(self) -> None:
        self._recorder.end()
        self.saved += 1
        print(self._recorder.path, flush=True)

    @override
    def close(self) -> None:
        """The idle time after the last episode is not an episode."""
        if self.error:
            raise self.error
        if self.saved and self._busy_at == inf and not (self._holds_episode or self._holds_goal):
            self._recorder.end()
            self._recorder.path.unlink()
        else:
            self._save()
