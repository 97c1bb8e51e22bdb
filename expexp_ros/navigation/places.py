"""The user's names for places on the map."""

from expexp_ros.task.spatial import Point


class Places:
    def name_at(self, point: Point) -> str:
        return ""
