"""Decide what the 3D view shows: the house, a failure from close by, or an agent's picture."""

from math import copysign, degrees, sin
from typing import Any

import numpy as np

from expexp_ros.task.features import bearing
from expexp_ros.task.state import Entity
from expexp_ros.viewer.context import PageContext
from expexp_ros.viewer.figures import Figure
from expexp_ros.viewer.marks import mark_failure
from expexp_ros.viewer.scenery import FLOOR, THINGS
from expexp_ros.viewer.ways import EVERYWHERE


class Camera:
    """The camera moves only when the subject changes, so that a person may turn it meanwhile."""

    def __init__(self, context: PageContext) -> None:
        self._model, self._renderer = context.model, context.renderer
        self._marks_failures = context.condition.everything
        self.extent: tuple[float, ...] = ()
        """The part of the map that is in view. Empty if that is not known."""
        self._picture: tuple[str, int] | None = None
        self._subject: object = None

    def place_of(self, click: Any) -> tuple[float, float] | None:
        tops = [figure for figure in self._renderer.figures("house") if figure.kind == "box"]
        return self._renderer.place_under(click.ray_origin, click.ray_direction, tops)

    def refresh(self, step: int | None = None) -> None:
        """`step` is the choice that a person asks about."""
        floor = next((it for it in self._renderer.figures("house") if it.group == FLOOR), None)
        if not floor:
            self._show_picture(self._model.pictures.latest if step is None else step)
            return
        self.extent = EVERYWHERE
        failure, scene = self._model.failure, self._renderer.figures("scene")
        marks: list[Figure] = []
        if failure and scene and self._marks_failures:
            things = (Entity(f.text, f.pose.position, f.size) for f in scene if f.group == THINGS)
            marks = mark_failure(
                failure.said, self._model.episode.object, things, scene[0].pose.position
            )
        self._renderer.show("marks", marks)
        subject = failure.said.failure_id if failure and marks and step is None else None
        if subject is None:
            self._renderer.look_at(
                floor.pose.position, 0.62 * floor.size[0], 0.56 * floor.size[1], tilt=58, heading=97
            )
        elif subject != self._subject:
            self._close_in(marks, scene[0], floor)
        self._subject = subject

    def _close_in(self, marks: list[Figure], robot: Figure, floor: Figure) -> None:
        """Show the robot and what is marked side by side, from over the middle of the house."""
        points = np.array([robot.pose.position, *(p for mark in marks for p in mark.points)])
        low, high = points.min(0), points.max(0)
        x, y = (low + high)[:2] / 2
        middle, radius = (x, y, 0.7), max(float(np.hypot(*(high - low)[:2])) / 2 + 0.7, 1.3)
        along, outward = (bearing(figure.pose.position, middle) for figure in (robot, floor))
        heading = degrees(along) + copysign(80, sin(outward - along))
        self._renderer.look_at(middle, radius, 0.85 * radius, tilt=40, heading=heading)

    def _show_picture(self, step: int | None) -> None:
        key = self._model.pictures.episode_id, step or 0
        if key != self._picture and step is not None and (found := self._model.pictures.get(step)):
            (picture, extent), self._picture = found, key
            self.extent = extent if len(extent) == 4 else ()
            whole = 0, 10 * picture.shape[1] / picture.shape[0], 0, 10
            self._renderer.show_picture(picture, self.extent or whole)
