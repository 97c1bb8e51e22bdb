"""Explain each failure in `task_state`, and narrate the progress."""

import time
from typing import override

import expexp_ros.msg as msg
from expexp_ros.failure.explainer import Explainer
from expexp_ros.nodes.support import qos
from expexp_ros.nodes.support.base import BaseNode, Health
from expexp_ros.nodes.support.conversions import header_to_ros, values_to_ros
from expexp_ros.nodes.support.failure_topics import FailureBoard
from expexp_ros.nodes.support.listener import Listener
from expexp_ros.sources.messages import task_state_from_ros
from expexp_ros.task.explanation import STYLES
from expexp_ros.task.tracker import Sample, Tracker


class FailureExplainerNode(BaseNode):
    """One node serves every robot that publishes on its topic."""

    def __init__(self) -> None:
        super().__init__("failure_explainer")
        self._model = self.parameter("model", "default", "A shipped model's name, or a folder")
        self.parameter(
            "style",
            "context",
            "Say the failed action alone, its cause too, or the previous action as well",
            choices=STYLES,
            live=True,
        )
        self._timeout = self.parameter(
            "input_timeout", 3.0, "Seconds of silence until the input is stale", limits=(0.1, 3600)
        )
        self._explainer = Explainer.load(self._model)
        self._tracker = Tracker(self._explainer.task)
        self._latency_ms: float | None = None

        self._board = FailureBoard(self, self._tracker.standing)
        self._narration = self.create_publisher(msg.Narration, "task_narration", qos.STREAM)
        self._features = self.create_publisher(msg.FeatureSample, "feature_vector", qos.STREAM)
        topic = "simulator_truth" if self._explainer.uses_truth else "task_state"
        self._input = Listener(self, msg.TaskState, topic, qos.STREAM, self._on_state)
        self.report_health(self._health)

    def _on_state(self, message: msg.TaskState) -> None:
        start = time.perf_counter()
        samples = self._tracker.update(task_state_from_ros(message))
        if failures := [sample for sample in samples if sample.failed_action]:
            style = self.get_parameter("style").value
            for explanation in self._explainer.explain(failures, style=style):
                self._board.post(explanation, msg.FailureExplanation.SOURCE_MODEL)
            self._latency_ms = round(1000 * (time.perf_counter() - start), 2)
        for sample in samples:
            self._show(sample)

    def _show(self, sample: Sample) -> None:
        """Work out the features and the narration only while someone listens."""
        state = sample.state
        about = {
            "header": header_to_ros(state.stamp),
            "robot_id": state.robot_id,
            "episode_id": state.episode_id,
        }
        if self._features.get_subscription_count():
            message = msg.FeatureSample(**about, features=values_to_ros(sample.features))
            message.failed_action, message.failure_id = sample.failed_action, sample.failure_id
            self._features.publish(message)
        if not sample.failed_action and self._narration.get_subscription_count():
            for text in filter(None, self._explainer.narrate([sample])):
                self._narration.publish(msg.Narration(**about, text=text))

    def _health(self) -> Health:
        level, text, values = self._input.health(self._timeout)
        return level, text, {"model": self._model, "latency_ms": self._latency_ms, **values}

    @override
    def close(self) -> None:
        self._board.close()
