"""Small floors with their costmaps, and a plain search that shares no code with the product."""

from heapq import heappop, heappush
from math import hypot, inf

import numpy as np
from scipy.ndimage import distance_transform_edt

from expexp_ros.task.spatial import Grid, Route, Transform

RESOLUTION = 0.1
RADIUS = 0.22
SHAPE = 70, 80
STEPS = [(a, b) for a in (-1, 0, 1) for b in (-1, 0, 1) if a or b]


def box(left, bottom, right, top):
    mask = np.zeros(SHAPE, bool)
    x0, y0, x1, y1 = (round(each / RESOLUTION) for each in (left, bottom, right, top))
    mask[y0:y1, x0:x1] = True
    return mask


NOTHING = box(0, 0, 0, 0)


def two_rooms(*doors):
    """A wall along x = 4 with doors, each given by its middle and its width."""
    walls = ~box(0.1, 0.1, 7.9, 6.9) | box(3.9, 0, 4.1, 7)
    for y, width in doors:
        walls &= ~box(3.9, y - width / 2, 4.1, y + width / 2)
    return walls


def inflated(lethal, zone=NOTHING):
    distances = distance_transform_edt(~lethal) * RESOLUTION
    costs = np.where(distances <= 0.7, 98 * np.exp(-3 * (distances - RADIUS)), 0)
    costs[distances <= RADIUS] = 99
    costs[lethal | zone] = 100
    return costs.astype(np.int8)


def cheapest(costs, start, goal):
    """The points of the cheapest route, by Dijkstra's method with NavFn's weights."""
    rows = costs.tolist()
    first, last = ((int(y / RESOLUTION), int(x / RESOLUTION)) for x, y in (start, goal))
    totals = {first: 0.0}
    previous = {}
    queue = [(0.0, first)]
    while queue and queue[0][1] != last:
        total, (row, column) = heappop(queue)
        for a, b in STEPS if total == totals[row, column] else ():
            cell = row + a, column + b
            cost = rows[cell[0]][cell[1]]
            further = total + hypot(a, b) * (1 + 0.04 * cost)
            if 0 <= cost < 99 and further < totals.get(cell, inf):
                totals[cell] = further
                previous[cell] = row, column
                heappush(queue, (further, cell))
    if not queue:
        return None
    cells = [last]
    while cells[-1] != first:
        cells.append(previous[cells[-1]])
    return (np.array(cells)[::-1, ::-1] + 0.5) * RESOLUTION


def grid(topic, cells):
    return Grid(0.0, topic, 0.0, "map", (0.0, 0.0), RESOLUTION, cells.astype(np.int8))


def events_of(walls, costs, start, plan):
    """What a robot that faces along x has published at the time 0."""
    pose = Transform(0.0, "/tf", 0.0, "map", "base_link", (*start, 0.0), (1.0, 0.0, 0.0, 0.0))
    events = [grid("/map", 100 * walls), grid("/global_costmap/costmap", costs), pose]
    return events if plan is None else [*events, Route(0.0, "/plan", "map", plan)]
