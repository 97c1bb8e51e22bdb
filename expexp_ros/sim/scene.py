"""A house with things in it and a robot, drawn from a seed before anything goes wrong."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from math import hypot, pi

from numpy.random import Generator

from expexp_ros.errors import ExpexpError
from expexp_ros.house import plan
from expexp_ros.house.plan import Cell, House, centre_of
from expexp_ros.sim import fetch
from expexp_ros.sim.furniture import Surface, drop_off_spot, house_shapes, surface_of
from expexp_ros.sim.objects import Catalogue, Item
from expexp_ros.sim.shapes import Pose, ahead_of
from expexp_ros.task.features import bearing, distance, offset
from expexp_ros.task.state import Vector

type Route = Callable[[Cell, Cell], list[Cell]]
MIN_START_STEPS = 4


@dataclass(frozen=True)
class Scene:
    """The whole state of a world at rest. Physics engines are started from one."""

    house: House
    items: tuple[Item, ...]
    robot: Pose
    joints: tuple[float, ...] = fetch.RESTING

    @property
    def table(self) -> Surface:
        return surface_of(self.house, plan.DINING_TABLE)

    @property
    def counter(self) -> Surface:
        return surface_of(self.house, plan.KITCHEN_COUNTER)

    def __getitem__(self, name: str) -> Item:
        return next(item for item in self.items if item.name == name)

    def with_item(self, item: Item) -> "Scene":
        """The same scene with `item` in the stead of its namesake, or added."""
        items = {**{old.name: old for old in self.items}, item.name: item}
        return replace(self, items=tuple(items.values()))

    def on(self, surface: Surface) -> list[Item]:
        """The items that are on a surface."""
        over = (item for item in self.items if surface.covers(item.pose.position))
        return [item for item in over if item.pose.position[2] > surface.height]

    def room_around(self, item: Item) -> float:
        """The gap between `item` and the nearest other item."""
        others = (other for other in self.items if other.name != item.name)
        return min((item.gap(other) for other in others), default=1.0)

    def is_easy_to_take(self, item: Item) -> bool:
        """Whether everything else on the table leaves `item` free."""
        others = (other for other in self.on(self.table) if other.name != item.name)
        return all(leaves_free(self.table, item, other) for other in others)

    def has_floor_for(self, item: Item, away_from: Vector) -> bool:
        """Whether `item` stands clear of the walls, the furniture and a robot at `away_from`."""
        position, radius = item.pose.position, hypot(*item.shape.size[:2]) / 2
        for shape in house_shapes(self.house):
            ahead, left = offset(shape.pose.position, shape.pose.yaw, position)
            apart = max(abs(ahead) - shape.size[0] / 2, abs(left) - shape.size[1] / 2)
            if shape.solid and apart < radius:
                return False
        return distance(position, away_from) > radius + fetch.BASE_RADIUS + 0.25


def first_fit(candidates: Callable[[], Item], fits: Callable[[Item], bool]) -> Item:
    """Draw placements until one fits."""
    for _ in range(50_000):
        if fits(item := candidates()):
            return item
    raise ExpexpError(f"There is no room for the {item.name}.")


def beside(item: Item, anchor: Item, direction: float, room: float, yaw: float) -> Item:
    """`item` on the same surface as `anchor`, with `room` between them in a `direction`."""
    x, y, z = anchor.pose.position
    turned = item.standing_at((x, y, z - anchor.height / 2), yaw)
    apart = anchor.extent(direction) + turned.extent(direction) + room
    return item.standing_at((*ahead_of((x, y, direction), apart), z - anchor.height / 2), yaw)


def within_easy_reach(item: Item, table: Surface, rng: Generator) -> Item:
    """`item` where a person would leave it for the robot."""
    point = table.point(rng.uniform(0.68, 0.84), rng.uniform(-0.25, 0.25))
    return item.standing_at(point, bearing(table.stand, point) + rng.uniform(-0.3, 0.3))


def leaves_free(table: Surface, wanted: Item, other: Item) -> bool:
    """Whether `other` leaves a person's room for a hand around `wanted` and in front of it."""
    sight = bearing(table.stand, wanted.pose.position)
    ahead, left = offset(wanted.pose.position, sight, other.pose.position)
    room = wanted.gap(other)
    in_front = ahead < 0 and abs(left) < other.extent(sight + pi / 2) + 0.09
    return room > (0.075 if other.height > wanted.height - 0.05 else 0.035) and not in_front


def draw_scene(
    house: House, wanted_name: str, catalogue: Catalogue, route: Route, rng: Generator
) -> tuple[Scene, list[Cell]]:
    """A scene in which the task can be done, and the cells that the robot will drive through."""
    table_cell, counter_cell = (place.stand for place in house.places.values())
    steps = house.steps_to(table_cell)
    floor = [cell for cell in house.cells(plan.FLOOR) if cell in steps]
    starts = [cell for cell in floor if steps[cell] >= MIN_START_STEPS] or [counter_cell]
    start = starts[rng.integers(len(starts))]
    x, y = centre_of(start) + rng.uniform(-0.06, 0.06, 2)
    scene = Scene(house, (), Pose.upright(x, y, fetch.BASE_HEIGHT, rng.uniform(-pi, pi)))
    driven = [start, *route(start, table_cell)[1:], *route(table_cell, counter_cell)[1:]]

    def varied(items: Iterable[Item]) -> list[Item]:
        sized = [item.resized(rng.uniform(0.92, 1.06), rng.uniform(0.92, 1.06)) for item in items]
        return [sized[i] for i in rng.permutation(len(sized))]

    fetchable, tableware = varied(catalogue.fetchable), varied(catalogue.tableware)
    wanted = next(item for item in fetchable if item.name == wanted_name)
    # The tallest piece of tableware is always on the table; one other is on the counter.
    tallest = max(item.height for item in tableware)
    tableware.sort(key=lambda item: item.height < tallest)
    others = [item for item in fetchable if item is not wanted] + tableware[: rng.integers(1, 4)]
    scene = _lay_table(scene, within_easy_reach(wanted, scene.table, rng), others, rng)
    scene = scene.with_item(on_counter(scene, tableware[-1], rng.uniform(0.2, 0.6), rng))
    return _leave_on_floor(scene, varied(catalogue.floor)[0], floor, driven, rng), driven


def _lay_table(scene: Scene, wanted: Item, others: list[Item], rng: Generator) -> Scene:
    table, scene = scene.table, scene.with_item(wanted)

    def lay(scene: Scene, item: Item, neighbour: bool) -> Item:
        def anywhere() -> Item:
            yaw = rng.uniform(-pi, pi)
            if neighbour and rng.random() < 0.9:
                return beside(item, wanted, rng.uniform(-pi, pi), rng.uniform(0.03, 0.16), yaw)
            return item.standing_at(
                table.point(rng.uniform(0.7, 1.6), rng.uniform(-0.85, 0.85)), yaw
            )

        def fits(placed: Item) -> bool:
            clear_of_arm = distance(table.stand, placed.pose.position) > 0.68 + placed.height / 3
            return (
                clear_of_arm
                and table.covers(placed.pose.position, 0.12)
                and leaves_free(table, wanted, placed)
                and scene.room_around(placed) > 0.035
            )

        return first_fit(anywhere, fits)

    for item in others:
        scene = scene.with_item(lay(scene, item, neighbour=rng.random() < 0.2))
    return scene


def on_counter(scene: Scene, item: Item, apart: float, rng: Generator) -> Item:
    """`item` on the counter, `apart` metres to one side of the drop-off spot."""
    ahead = distance(scene.counter.stand, drop_off_spot(scene.house)) + rng.uniform(0.0, 0.06)
    return item.standing_at(
        scene.counter.point(ahead, apart * rng.choice((-1, 1))), rng.uniform(-pi, pi)
    )


def floor_point(cell: Cell) -> Vector:
    return (*centre_of(cell), 0.0)


def _leave_on_floor(
    scene: Scene, item: Item, floor: list[Cell], driven: list[Cell], rng: Generator
) -> Scene:
    """Put `item` off the route and clear of the table's side: often right next to the route."""
    table = scene.table.stand
    free = [c for c in floor if c not in driven and distance(table, floor_point(c)) > 1.2]
    near = [(x, y) for x, y in free if any(abs(x - a) + abs(y - b) == 1 for a, b in driven)]
    cells = near if near and rng.random() < 0.6 else free
    if not cells:
        raise ExpexpError(f"The house has no free floor for the {item.name}.")
    return scene.with_item(
        item.standing_at(floor_point(cells[rng.integers(len(cells))]), rng.uniform(-pi, pi))
    )
