"""The costmap around a robot at one look, and how to put a spot on it into a diagnosis."""

from functools import cached_property
from math import dist

import numpy as np

from expexp_ros.failure.diagnosers.driving.drive import Drive
from expexp_ros.failure.incident import Diagnosis
from expexp_ros.navigation.bearings import describe_spot
from expexp_ros.navigation.blockage import Blockage
from expexp_ros.navigation.layers import Layers, Thing
from expexp_ros.navigation.matching import scan_points
from expexp_ros.task.mapping import Value
from expexp_ros.task.spatial import Grid, Point

OUTDATED_SECONDS = 4.0
"""A costmap that is older is being sent as updates which cannot be read, so scans stand in."""
MARKING_RANGE = 3.0
AT_GOAL_METRES = 0.5
CLEARANCE = 0.1
WHILE_MAPPING = {"passage_too_narrow": "passage_looks_narrow", "walled_off": "way_looks_shut"}
"""A map that is being made also holds what can be moved."""


class Surroundings:
    """What the checks on the map share, for a robot that is at `position`."""

    def __init__(self, drive: Drive, costmap: Grid, position: Point) -> None:
        self.drive = drive
        self.scene = drive.scene
        self.costmap = costmap
        self.position = position
        self.is_stale = drive.now - costmap.time > OUTDATED_SECONDS

    @cached_property
    def layers(self) -> Layers:
        """The planner's view."""
        return self.close_up if self.is_stale else Layers(self.scene, self.costmap)

    @cached_property
    def close_up(self) -> Layers:
        """With all that is seen nearby, which the controller and the collision monitor heed too."""
        scene = self.scene
        seen = [scan_points(scene, scans[-1], MARKING_RANGE) for scans in scene.scans.values()]
        if scene.local_costmap and self.drive.now - scene.local_costmap.time < OUTDATED_SECONDS:
            seen.append(scene.obstacles_in(scene.local_costmap))
        layers = Layers(scene, self.costmap)
        if self.is_stale and self.costmap.time < self.drive.started + OUTDATED_SECONDS:
            layers.forget_marks()
        layers.add_marks(np.vstack([np.empty((0, 2)), *seen]))
        return layers

    @cached_property
    def half_width(self) -> float:
        corners = self.scene.footprint
        if corners is None:
            return self.layers.radius * self.costmap.resolution
        edges = np.roll(corners, 1, axis=0) - corners
        normals = edges[:, ::-1] * (1, -1) / np.linalg.norm(edges, axis=1)[:, None].clip(1e-9)
        widths = np.ptp(corners @ normals.T, axis=0)
        return float(widths[widths > 0].min(initial=2 * self.turning_radius)) / 2

    @cached_property
    def turning_radius(self) -> float:
        """How far the robot's outline reaches from its middle."""
        corners = self.scene.footprint
        if corners is None:
            return self.half_width
        return float(np.linalg.norm(corners - corners.mean(axis=0), axis=1).max())

    def distance_to(self, thing: Thing) -> float:
        return float(np.linalg.norm(thing.points - self.position, axis=1).min())

    def locate(self, cause: str, spot: Point | None, **values: Value) -> Diagnosis:
        """A cause at a spot. Its culprit is the user's name for that place, if it has one."""
        if not spot:
            return Diagnosis(cause, values)
        drive = self.drive
        where = describe_spot(spot, self.scene, drive.catalogue, drive.places)
        values |= {"where": where, "x": f"{spot[0]:.2f}", "y": f"{spot[1]:.2f}"}
        name = drive.places.name_at(spot)
        return Diagnosis(cause, values, name, position=spot, frame=self.scene.frame)

    def blame(self, thing: Thing, cause: str, **values: Value) -> Diagnosis:
        """A cause in a thing. Whatever one on the goal does, its being there is the cause."""
        goal = self.drive.goal
        spot = thing.middle(self.position)
        is_on_goal = goal and dist(spot, goal) < AT_GOAL_METRES and thing.may_cover(goal)
        return self.locate("goal_under_thing" if is_on_goal else cause, spot, **values)

    def _is_only_beyond_costmap(self, spot: Point | None) -> bool:
        """A rolling costmap covers only a part of the map."""
        grid = self.scene.map
        if not (spot and grid) or self.costmap.contains(self.costmap.cell_at(spot)):
            return False
        return bool(grid.contains(grid.cell_at(spot)))

    @property
    def _is_mapping(self) -> bool:
        grid = self.scene.map
        return bool(grid and len(self.drive.incident.recent(Grid, grid.topic)) > 2)

    def diagnose(self, blockage: Blockage) -> Diagnosis:
        say = self.drive.catalogue.say
        passage = blockage.passage
        is_doorway = bool(passage and passage.is_doorway)
        cause: str = blockage.kind
        if cause == "path_blocked" and len(blockage.things) > 1:
            cause = "path_blocked_by_several"
        elif cause == "start_by_wall" and self.drive.has_set_off:
            cause = "strayed_to_wall"
        elif cause == "goal_outside_map" and self._is_only_beyond_costmap(blockage.spot):
            cause = "goal_beyond_costmap"
        elif cause in WHILE_MAPPING and self._is_mapping:
            cause = WHILE_MAPPING[cause]
        elif cause == "goal_occupied":
            cause = "goal_under_thing"
        return self.locate(
            cause,
            blockage.spot,
            way=say("doorway" if is_doorway else "way"),
            passage=say("doorway" if is_doorway else "passage"),
            robot_width=f"{200 * self.half_width:.0f}",
            width=f"{100 * passage.width:.0f}" if passage else np.nan,
        )
