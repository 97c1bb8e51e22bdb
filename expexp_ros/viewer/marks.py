"""Point out the things that an explanation is about."""

from collections.abc import Iterable
from math import cos, hypot, isfinite, sin, tau

from expexp_ros.task.explanation import Explanation
from expexp_ros.task.state import Entity, Vector
from expexp_ros.viewer.figures import Colour, Figure, label, line

CULPRIT: Colour = (0.86, 0.15, 0.15, 1.0)
WANTED: Colour = (0.95, 0.6, 0.05, 1.0)


def mark_failure(
    said: Explanation, wanted: str, things: Iterable[Entity], robot: Vector
) -> list[Figure]:
    """A ring and a name for each thing concerned; if there is none, a ring around the robot."""
    colours = {wanted: WANTED} if wanted in said.text else {}
    colours |= {name: CULPRIT for name in (said.culprit, said.recovery.target) if name != wanted}
    figures = []
    for thing in things:
        x, y, z = thing.position
        size = thing.size
        if thing.name and thing.name in colours and isfinite(x + y + z + sum(size)):
            colour = colours[thing.name]
            figures.append(_ring((x, y, z - size[2] / 2), hypot(*size[:2]) / 2 + 0.02, colour))
            figures.append(label("names", thing.name, (x, y, z + size[2] / 2 + 0.02), colour))
    return figures or [_ring((*robot[:2], 0.0), 0.45, CULPRIT)]


def _ring(centre: Vector, radius: float, colour: Colour) -> Figure:
    x, y, z = centre
    angles = (tau * i / 32 for i in range(33))
    points = [(x + radius * cos(a), y + radius * sin(a), z + 0.015) for a in angles]
    return line("rings", points, max(0.016, radius / 10), colour)
