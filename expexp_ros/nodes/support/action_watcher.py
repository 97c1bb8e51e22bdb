"""Watch one action from the outside. Reading its status and results disturbs no client."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from action_msgs.msg import GoalStatus, GoalStatusArray
from rclpy.task import Future

from expexp_ros.nodes.support import qos
from expexp_ros.nodes.support.base import BaseNode
from expexp_ros.nodes.support.interfaces import import_interface
from expexp_ros.nodes.support.listener import Listener
from expexp_ros.sources.messages import flatten
from expexp_ros.sources.translate import STATUS_SUFFIX, GoalWatch
from expexp_ros.task.events import Goal

RESULT_SECONDS = 2.0


class ResultRequest:
    """An abort whose result is being fetched."""

    def __init__(self, goal: Goal, client: Any) -> None:
        self._goal, self._client, self.time = goal, client, goal.time
        self._deadline = time.monotonic() + RESULT_SECONDS
        self._future: Future | None = None

    def poll(self) -> Goal | None:
        """The abort with its result, or with why there is none; None while there is hope."""
        client = self._client
        if client is None:
            return replace(self._goal, unread="no_type")
        if self._future is None and client.service_is_ready():
            request = client.srv_type.Request()
            request.goal_id.uuid = np.frombuffer(bytes.fromhex(self._goal.goal_id), np.uint8)
            self._future = client.call_async(request)
        if self._future is not None and self._future.done():
            if (response := self._future.result()).status != GoalStatus.STATUS_ABORTED:
                return replace(self._goal, unread="expired")
            return replace(self._goal, result=flatten(response.result))
        if time.monotonic() < self._deadline:
            return None
        if self._future is not None:
            client.remove_pending_request(self._future)
        return replace(self._goal, unread="no_answer")


class GoalSource:
    """Gives `emit` each change of a goal's status; for an abort, the request for its result."""

    def __init__(
        self,
        node: BaseNode,
        action: str,
        action_type: str,
        started: float,
        emit: Callable[[Goal | ResultRequest], None],
    ) -> None:
        self._node, self._emit = node, emit
        self._watch = GoalWatch(action, action_type, started, node.now())
        self._client = None
        if interface := import_interface(action_type):
            service = interface.Impl.GetResultService
            self._client = node.create_client(service, f"{action}/_action/get_result")
        self._status = Listener(
            node, GoalStatusArray, action + STATUS_SUFFIX, qos.HISTORY, self._on_status
        )

    @property
    def reads_results(self) -> bool:
        return self._client is not None

    def _on_status(self, message: GoalStatusArray) -> None:
        for goal in self._watch.read(self._node.now(), message):
            self._emit(ResultRequest(goal, self._client) if goal.status == "aborted" else goal)

    @property
    def has_server(self) -> bool:
        return bool(self._node.count_publishers(self._status.topic))

    def check_server(self) -> None:
        if not self.has_server:
            for goal in self._watch.lose_server(self._node.now()):
                self._emit(goal)
