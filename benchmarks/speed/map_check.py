"""Finding why a large costmap has no route, from Python."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import ndimage

from benchmarks.speed.row import Row
from benchmarks.speed.workload import cpu_seconds
from expexp_ros.navigation.blockage import find_blockage
from expexp_ros.navigation.layers import Layers
from expexp_ros.navigation.scene import Scene
from expexp_ros.task.spatial import Grid

ROOM = 100
RADIUS = 4.5
"""In cells of 5 cm."""
DOORS = {"path_blocked": 20, "passage_too_narrow": 7, "walled_off": 0}


def measure() -> Iterator[Row]:
    for size in 400, 2000:
        for kind, door in DOORS.items():
            walls, things = _building(size, door)
            baseline = cpu_seconds(partial(_reinflate_and_fill, walls | things), 3)
            scene = _scene(walls, things)
            ours = cpu_seconds(partial(_check, scene, size, kind), 3)
            work = f"The map check, {size:,} by {size:,} cells: `{kind}`"
            yield Row(work, "one new inflation and flood fill", baseline, ours, "CPU s", within=2)


def _building(size: int, door: int) -> tuple[np.ndarray, np.ndarray]:
    """Rooms with boxes in each. The last has one door, with a box in it if it is wide."""
    across = np.arange(size) % ROOM
    is_wall = across < 3
    is_door = (across >= 40) & (across < 60)
    walls = (is_wall[:, None] & ~is_door) | (is_wall & ~is_door[:, None])
    last = size - ROOM
    walls[last : last + 3, last:] = walls[last:, last : last + 3] = True
    walls[last : last + 3, last + 40 : last + 40 + door] = False
    things = np.zeros_like(walls)
    for row, column in np.random.default_rng(0).integers(15, 25, (size // ROOM, 2)):
        things |= np.outer(abs(across - row) < 3, abs(across - column) < 3)
        things |= np.outer(abs(across - row - 60) < 3, abs(across - column - 60) < 3)
    things[last - 2 : last, last + 45 : last + 55] = door == DOORS["path_blocked"]
    return walls, things


def _reinflate_and_fill(lethal: np.ndarray) -> np.ndarray:
    """The usual way to try one removal."""
    return ndimage.label(ndimage.distance_transform_edt(~lethal) > RADIUS)[0]


def _scene(walls: np.ndarray, things: np.ndarray) -> Scene:
    lethal = walls | things
    inscribed = ndimage.distance_transform_edt(~lethal) <= RADIUS
    costs = np.select([lethal, inscribed], [100, 99]).astype(np.int8)
    costs[-2:, :20] = -1
    grids = {"/global_costmap/costmap": costs, "/map": 100 * walls.astype(np.int8)}
    return Scene(Grid(0, name, 0, "map", (0, 0), 0.05, cells) for name, cells in grids.items())


def _check(scene: Scene, size: int, kind: str) -> None:
    goal = (size - ROOM / 2) * 0.05
    blockage = find_blockage(Layers(scene, scene.costmap), (2.5, 2.5), (goal, goal))
    if not (blockage and blockage.kind == kind):
        raise RuntimeError(f"Found {blockage} in place of {kind}.")
