"""Make varied houses from a seed."""

from random import Random

from expexp_ros.house.plan import (
    DINING_TABLE,
    DIRECTIONS,
    FLOOR,
    KITCHEN_COUNTER,
    MAX_COLUMNS,
    MAX_ROWS,
    PLACES,
    RUG,
    SAFE,
    STAIRS,
    WALL,
    WET_FLOOR,
    Cell,
    House,
)

MIN_START_CELLS = 20
"""Every house has this many floor cells that are `START_STEPS` safe steps from the table."""
START_STEPS = range(4, 15)
MAX_CARRY_STEPS = 16

type _Grid = dict[Cell, str]


def generate_house(seed: int) -> House:
    """A house of two or three rooms with several doors, stairs, wet floor and rugs.

    Every safe cell has a safe route to both places.
    """
    rng = Random(seed)
    while True:
        house = _draw_house(rng)
        if house and _is_liveable(house):
            return house


def _draw_house(rng: Random) -> House | None:
    width = rng.randint(11, MAX_COLUMNS)
    height = rng.randint(9, MAX_ROWS)
    grid = {(x, y): FLOOR for x in range(1, width - 1) for y in range(1, height - 1)}
    doors = _add_walls(grid, width, height, rng)
    keep_clear = {cell for door in doors for cell in _around(door)}
    if not all(_add_place(grid, name, keep_clear, rng) for name in PLACES):
        return None
    beside_stands = {cell for stand in grid if grid[stand] in "tk" for cell in _around(stand)}
    free = [cell for cell in grid if grid[cell] == FLOOR and cell not in beside_stands]
    # Things near doors are what makes one route better than another.
    weights = [4 if cell in keep_clear else 1 for cell in free]
    for letter, most in ((STAIRS, 2), (WET_FLOOR, 3), (RUG, 3)):
        for cell in rng.choices(free, weights, k=rng.randint(1, most)):
            grid[cell] = letter
    rows = ("".join(grid.get((x, y), WALL) for x in range(width)) for y in reversed(range(height)))
    try:
        return House(tuple(rows))
    except ValueError:  # No safe route joins the places.
        return None


def _add_walls(grid: _Grid, width: int, height: int, rng: Random) -> list[Cell]:
    """Build a wall across the house, and half the time a second from it. Returns the doors."""
    flip = rng.random() < 0.35
    across = height if flip else width
    along = width if flip else height
    at = rng.randint(4, across - 5)
    main = [(at, i) for i in range(1, along - 1)]
    walls = [main]
    if rng.random() < 0.5:
        joint = rng.randint(3, along - 4)
        side = rng.choice([range(1, at), range(at + 1, across - 1)])
        walls.append([(i, joint) for i in side])
        spots = [main[: joint - 1], main[joint:], walls[1]]
    else:
        cut = rng.randint(2, len(main) - 3)
        spots = [main[:cut], main[cut + 1 :]]
    doors = [rng.choice(spot) for spot in spots]
    if rng.random() < 0.4:
        doors.append(rng.choice(rng.choice(spots)))

    def turn(cell: Cell) -> Cell:
        return (cell[1], cell[0]) if flip else cell

    grid.update({turn(cell): WALL for wall in walls for cell in wall if cell not in doors})
    return [turn(door) for door in doors]


def _add_place(grid: _Grid, name: str, keep_clear: set[Cell], rng: Random) -> bool:
    """Put down a piece of furniture, with two clear rows in front. Counters back onto a wall."""
    letter, depth = PLACES[name]
    cells = list(grid)
    directions = list(DIRECTIONS.values())
    for _ in range(150):
        x, y = rng.choice(cells)
        dx, dy = rng.choice(directions)
        behind = (x + (depth + 1) * dx, y + (depth + 1) * dy)
        if name == KITCHEN_COUNTER and grid.get(behind, WALL) != WALL:
            continue
        area = [
            (x + s * dy + i * dx, y + s * dx + i * dy)
            for i in range(-1, depth + 1)
            for s in (-1, 0, 1)
        ]
        front = area[:6]
        block = area[6:]
        if all(grid.get(cell) == FLOOR for cell in area) and keep_clear.isdisjoint(block):
            grid.update(dict.fromkeys(block, letter))
            grid[x, y] = letter.lower()
            keep_clear.update(front)
            return True
    return False


def _around(cell: Cell) -> list[Cell]:
    return [cell, *((cell[0] + dx, cell[1] + dy) for dx, dy in DIRECTIONS.values())]


def _is_liveable(house: House) -> bool:
    letters = "".join(house.rows)
    steps = house.steps_to(house.places[DINING_TABLE].stand)
    starts = sum(house[cell] == FLOOR and count in START_STEPS for cell, count in steps.items())
    return (
        all(letter in letters for letter in (STAIRS, WET_FLOOR, RUG))
        and len(steps) == sum(map(letters.count, SAFE))
        and starts >= MIN_START_CELLS
        and 4 <= steps[house.places[KITCHEN_COUNTER].stand] <= MAX_CARRY_STEPS
    )
