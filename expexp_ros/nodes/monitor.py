"""Explain any robot's aborted actions, with no change to the robot."""

from pathlib import Path
from typing import override
from uuid import uuid4

from diagnostic_msgs.msg import DiagnosticStatus

from expexp_ros.errors import ExpexpError
from expexp_ros.failure.arbiter import id_of
from expexp_ros.failure.incidents import Case, Investigator, conclude, went_well
from expexp_ros.failure.logs.explain import load_model
from expexp_ros.nodes.support.base import Health
from expexp_ros.nodes.support.failure_topics import FailureBoard
from expexp_ros.nodes.support.graph import ObserverNode
from expexp_ros.sources.translate import Translator
from expexp_ros.srv import ReportFailure
from expexp_ros.task.catalogue import load_sentences
from expexp_ros.task.events import Begin, Event, Report
from expexp_ros.task.sampler import all_sources
from expexp_ros.task.tracker import MAX_NAME_LENGTH

MAX_SENTENCE = 1000


class MonitorNode(ObserverNode):
    """Codes and checks need no model. With one, they answer where it does not know."""

    def __init__(self) -> None:
        super().__init__("monitor")
        self._model_name = self.parameter("model", "", "A folder from `expexp-ros train failure`")
        file = self.parameter("sentences", "", "A YAML file that extends the sentences")
        sentences = load_sentences(Path(file).expanduser() if file else None)
        self._model = load_model(self._model_name) if self._model_name else None
        self._task = self._model.task if self._model else None
        if self._task and not any(source.topic for source in all_sources(self._task)):
            self.get_logger().warning("The model's task file maps no topic. It reads task_state.")
        self._investigator = Investigator(self.settings, sentences, self._task)
        self._investigator.feed(Begin(self.now(), uuid4().hex[:12]))
        self._board = FailureBoard(self, self._investigator.standing)
        self.create_service(ReportFailure, "report_failure", self._on_report)
        self.observe(Translator(self.settings, self._task, states=bool(self._task)), self._task)
        self.report_health(self._health)

    @override
    def on_event(self, event: Event) -> None:
        try:
            self._publish(self._investigator.feed(event))
        except ExpexpError as error:
            self.get_logger().warning(f"Ignored a message: {error}", throttle_duration_sec=5.0)

    @override
    def on_time(self, now: float) -> None:
        self._publish(self._investigator.settle(now))

    def _publish(self, cases: list[Case]) -> None:
        task = self._task
        # Live, an action's silence means that it did not fail.
        cases = [c for c in cases if c.reported or not (task and task.mapping.reports_failures)]
        for finding in conclude(cases, self._model):
            if not (task and finding.source == "model" and went_well(finding.explanation, task)):
                self._board.post(finding.explanation, finding.source)

    def _on_report(
        self, request: ReportFailure.Request, _: ReportFailure.Response
    ) -> ReportFailure.Response:
        names = request.action, request.cause, request.episode_id
        if not request.action.strip():
            return ReportFailure.Response(message="Name the action that failed.")
        if max(map(len, names)) > MAX_NAME_LENGTH:
            return ReportFailure.Response(
                message=f"A name has at most {MAX_NAME_LENGTH} characters."
            )
        if max(len(request.text), len(request.recovery)) > MAX_SENTENCE:
            return ReportFailure.Response(
                message=f"A sentence has at most {MAX_SENTENCE} characters."
            )
        episode = request.episode_id or uuid4().hex[:12]
        self.emit(
            Report(
                self.now(), request.action, episode, request.cause, request.text, request.recovery
            )
        )
        key = id_of(self.settings.robot_id, episode, request.action)
        return ReportFailure.Response(success=True, message="Reported.", failure_id=key)

    def _health(self) -> Health:
        values: dict[str, object] = {"model": self._model_name, "actions": " ".join(self.actions)}
        sampler, warn = self._investigator.sampler, DiagnosticStatus.WARN
        if absent := set(map(self.settings.resolve, self.settings.actions)) - self.actions.keys():
            return warn, f"Waiting for the action {min(absent)}", values
        if sampler and self._task and self._task.mapping.signals and sampler.unheard:
            return warn, f"Waiting for the signal {sampler.unheard[0]}", values
        if not (self.actions or self._task):
            return warn, "Waiting for an action server", values
        if self.actions and not any(source.has_server for source in self.actions.values()):
            return DiagnosticStatus.STALE, "The robot is silent: its actions have gone", values
        if unread := [name for name, source in self.actions.items() if not source.reads_results]:
            return warn, f"The type of {unread[0]} is not installed, so its codes are lost", values
        return DiagnosticStatus.OK, "Watching", values

    @override
    def close(self) -> None:
        self._board.close()
