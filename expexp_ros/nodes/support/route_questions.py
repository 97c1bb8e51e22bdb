"""Serve `explain_why_not` for robots that plan on a costmap."""

import traceback
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from importlib import import_module

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.service import Service
from rclpy.task import Future

from expexp_ros.errors import ExpexpError, require_known
from expexp_ros.failure.explainer import Explainer
from expexp_ros.failure.finder import IncidentFinder
from expexp_ros.navigation.situation import Situation, last_planned, read_situation
from expexp_ros.nodes.support.base import BaseNode
from expexp_ros.nodes.support.conversions import answer_to_ros
from expexp_ros.nodes.support.markers import MarkerTopic
from expexp_ros.srv import ExplainWhyNot
from expexp_ros.task.events import Event
from expexp_ros.task.spatial import Grid, Point
from expexp_ros.viewer.ways import draw_ways
from expexp_ros.why_not.answer import Answer

SERVICE = "explain_why_not"
WORKERS = 2
MAX_WAITING = 8
MARKER_SCALE = 0.4


class RouteQuestions:
    """Searches in other threads, so that the node goes on watching while it answers."""

    def __init__(self, node: BaseNode, finder: IncidentFinder, explainer: Explainer) -> None:
        self._node = node
        self._finder = finder
        self._explainer = explainer
        self._service: Service | None = None
        self._paths: MarkerTopic | None = None
        self._workers = ThreadPoolExecutor(WORKERS)
        self._waiting = 0

    def hear(self, event: Event) -> None:
        """Offer the service once there is a costmap, for as long as no other node does."""
        if not (isinstance(event, Grid) and event.is_costmap):
            return
        node = self._node
        servers = node.count_services(node.resolve_service_name(SERVICE))
        if not (self._service or servers):
            self._workers.submit(import_module, "expexp_ros.navigation.why_not")
            draw = partial(draw_ways, step=MARKER_SCALE)
            self._paths = self._paths or MarkerTopic(node, "path_markers", draw)
            self._service = node.create_service(
                ExplainWhyNot, SERVICE, self._answer, callback_group=ReentrantCallbackGroup()
            )
        elif self._service and servers > 1 and not self._waiting:
            node.destroy_service(self._service)
            self._service = None

    async def _answer(
        self, request: ExplainWhyNot.Request, _: ExplainWhyNot.Response
    ) -> ExplainWhyNot.Response:
        self._waiting += 1
        try:
            if self._waiting > MAX_WAITING:
                raise ExpexpError(f"{MAX_WAITING} questions are waiting already. Ask again.")
            way = _read_way(request)
            robot_id, situation = self._find_robot(request.robot_id)
            answer = await self._ask_in_thread(situation, way)
        except ExpexpError as error:
            return ExplainWhyNot.Response(success=False, message=str(error))
        except Exception as error:  # noqa: BLE001 (a question must not end the watch)
            self._node.get_logger().error(traceback.format_exc(), throttle_duration_sec=5.0)
            return ExplainWhyNot.Response(success=False, message=f"The search failed: {error!r}")
        finally:
            self._waiting -= 1
        if self._paths:
            self._paths.show(answer, situation.costmap.frame)
        return answer_to_ros(replace(answer, robot_id=robot_id))

    def _find_robot(self, name: str) -> tuple[str, Situation]:
        catalogue = self._explainer.catalogue
        scenes = self._finder.scenes()
        if not scenes:
            raise ExpexpError(catalogue.say("ask_no_plan"))
        name = name or max(scenes, key=lambda each: last_planned(scenes[each]))
        scene = scenes[require_known("robot", name, scenes)]
        return name, read_situation(scene, self._node.now(), self._finder.is_busy(name), catalogue)

    async def _ask_in_thread(self, situation: Situation, way: str | list[Point]) -> Answer:
        executor = self._node.executor
        finished = Future(executor=executor)

        def wake(_: object) -> None:
            finished.set_result(None)
            if executor:
                executor.wake()

        job = self._workers.submit(self._ask, situation, way)
        job.add_done_callback(wake)
        await finished
        return job.result()

    def _ask(self, situation: Situation, way: str | list[Point]) -> Answer:
        from expexp_ros.navigation.why_not import RouteExplainer  # scipy is slow to import.

        return RouteExplainer(self._explainer.catalogue, self._explainer.places).ask(situation, way)

    def close(self) -> None:
        self._workers.shutdown(cancel_futures=True)


def _read_way(request: ExplainWhyNot.Request) -> str | list[Point]:
    given = [each for each in (request.place, request.place_name, request.route) if each]
    if request.actions or len(given) != 1:
        raise ExpexpError("This robot plans on a costmap. Ask about one place or one route.")
    if request.episode_id or request.step != -1 or request.mode:
        raise ExpexpError(
            "This robot answers about its current plan: give no episode, step or mode."
        )
    return request.place_name or [(point.x, point.y) for point in given[0]]
