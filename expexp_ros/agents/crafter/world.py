"""Crafter's world and creatures, with common random numbers and quicker geometry.

The rules are all the package's own. It measures and moves with numpy, which for two numbers takes
most of a step.
"""

from functools import cache
from typing import Any

import numpy as np
from crafter import engine

SIZE = 36
CHUNK = 12
CHUNKS = (SIZE // CHUNK) ** 2
ROWS = 128
DRAWS = 8
"""More rows than there are ever chunks and creatures, and more draws than one needs in a step."""


class CommonRandomNumbers:
    """Lets two rollouts from one seed meet the same creatures, even after their actions differ.

    From a single stream, one draw more or less would change all that follow. So each step's
    numbers are drawn at once, with a row for each chunk and each creature.
    """

    def draw(self, rng: np.random.Generator) -> None:
        self._numbers = rng.random(ROWS * DRAWS)

    def select_row(self, row: int) -> None:
        self._last = row * DRAWS - 1

    def uniform(self) -> float:
        self._last += 1
        return self._numbers.item(self._last)

    def randint(self, low: int, high: int) -> int:
        return low + int(self.uniform() * (high - low))


class _Creature:
    """A mixin that gives each of Crafter's objects its row of numbers and quick geometry."""

    pos: np.ndarray
    cell: tuple[int, int]
    """`pos` as plain integers."""
    row: int
    random: CommonRandomNumbers
    world: "CrafterWorld"
    walkable: list[str]

    def update(self) -> None:
        self.random.select_row(self.row)
        super().update()  # type: ignore[misc]

    def distance(self, target: Any) -> int:
        x, y = target.cell if isinstance(target, _Creature) else target.tolist()
        return abs(x - self.cell[0]) + abs(y - self.cell[1])

    def move(self, direction: Any) -> bool:
        target = self.cell[0] + int(direction[0]), self.cell[1] + int(direction[1])
        material, creature = self.world[target]
        free = creature is None and material in self.walkable
        if free:
            self.world.move(self, target)
        return free


@cache
def _mix_in(kind: type) -> type:
    return type(kind.__name__, (_Creature, kind), {})


class CrafterWorld(engine.World):
    """Crafter's map, with every object on it made a `_Creature`."""

    def __init__(self, generated: engine.World) -> None:
        """Take over a world that Crafter has generated."""
        self.__dict__.update(vars(generated), random=CommonRandomNumbers())
        for row, creature in enumerate(self.objects, CHUNKS):
            self._adopt(creature, row)

    def _adopt(self, creature: Any, row: int) -> None:
        creature.__class__ = _mix_in(creature.__class__)
        creature.cell = tuple(creature.pos.tolist())
        creature.world = self
        creature.random = self.random
        creature.row = row

    def add(self, obj: Any) -> None:
        """Add a creature. Its row depends on where it appears, not on how many came before it."""
        free = set(range(CHUNKS, ROWS)) - {creature.row for creature in self.objects}
        super().add(obj)
        wanted = int(obj.pos[0] * SIZE + obj.pos[1])
        self._adopt(obj, min(free, key=lambda row: (row - wanted) % ROWS, default=CHUNKS))

    def __getitem__(self, pos: Any) -> tuple[str | None, Any]:
        x, y = pos
        if not (0 <= x < SIZE and 0 <= y < SIZE):
            return None, None
        return self._mat_names[self._mat_map.item(x, y)], self._objects[self._obj_map.item(x, y)]

    def move(self, obj: Any, pos: Any) -> None:
        if obj.removed:
            return
        old = obj.cell
        new = (int(pos[0]), int(pos[1]))
        if old[0] // CHUNK == new[0] // CHUNK and old[1] // CHUNK == new[1] // CHUNK:
            self._obj_map[new] = self._obj_map.item(old)
            self._obj_map[old] = 0
            obj.pos = np.array(new)
        else:
            super().move(obj, new)
        obj.cell = new

    @property
    def materials(self) -> np.ndarray:
        """By column and row: 1 + the index in `crafter.constants.materials`."""
        return self._mat_map
