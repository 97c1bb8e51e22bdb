"""Say where a spot is in a bystander's terms: by a place's name, and as seen from the robot."""

from math import atan2, degrees, dist, remainder, tau

from expexp_ros.navigation.places import Places
from expexp_ros.navigation.scene import Scene
from expexp_ros.task.catalogue import Catalogue
from expexp_ros.task.spatial import Point

SECTORS = {20: "ahead", 65: "ahead_{side}", 115: "{side}", 160: "behind_{side}", 180: "behind"}
"""The catalogue's word for each bearing, up to so many degrees from straight ahead."""
NEAR = 0.75
SPELT_OUT = ("one_metre", "two_metres", "three_metres")


def describe_spot(spot: Point, scene: Scene, catalogue: Catalogue, places: Places) -> str:
    """For example "about two metres ahead, to my left", after the place's name if it has one."""
    where = _from_robot(spot, scene, catalogue)
    name = places.name_at(spot)
    return catalogue.say("at_place", place=name, where=where) if name else where


def _from_robot(spot: Point, scene: Scene, catalogue: Catalogue) -> str:
    if not scene.position:
        return catalogue.say("at_point", x=f"{spot[0]:.1f}", y=f"{spot[1]:.1f}")
    metres = dist(spot, scene.position)
    whole = max(round(metres), 1)
    if metres < NEAR:
        distance = catalogue.say("near")
    elif whole <= len(SPELT_OUT):
        distance = catalogue.say(SPELT_OUT[whole - 1])
    else:
        distance = catalogue.say("metres", number=str(whole))
    if not scene.pose:
        return catalogue.say("away", distance=distance)
    x, y, yaw = scene.pose
    bearing = degrees(remainder(atan2(spot[1] - y, spot[0] - x) - yaw, tau))
    word = next(word for limit, word in SECTORS.items() if abs(bearing) <= limit)
    return catalogue.say(word.format(side="left" if bearing > 0 else "right"), distance=distance)
