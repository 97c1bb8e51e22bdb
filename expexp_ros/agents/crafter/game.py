"""The `crafter` package's game on one fixed map, made so that a copy replays the same."""

import copy
from functools import cache
from typing import Any

import crafter
import numpy as np

MAP_SEED = 35
SIZE = 36
START_RADIUS = 4


class _Luck:
    """The game's source of chance, which draws from whichever generator it is lent."""

    def __init__(self) -> None:
        self.rng: Any = None

    def uniform(self, *args: Any) -> Any:
        return self.rng.uniform(*args) if args else self.rng.random()

    def randint(self, low: int, high: int) -> int:
        return low + int(self.rng.random() * (high - low))


class Game(crafter.Env):
    """All use of Crafter's private attributes is in this class."""

    def __init__(self) -> None:
        super().__init__(area=(SIZE, SIZE), length=None, seed=MAP_SEED)
        self.reset()
        self._sem_view = tuple
        self.world, self.player = self._world, self._player
        self.world.random = self._luck = _Luck()
        for creature in self.world.objects:
            creature.random = self._luck

    def __deepcopy__(self, memo: dict) -> "Game":
        constant = (self._textures, self._item_view, self.world._mat_names, self.world._mat_ids)
        memo.update({id(part): part for part in constant})
        twin = memo[id(self)] = Game.__new__(Game)
        twin.__dict__.update(copy.deepcopy(vars(self), memo))
        return twin

    def _obs(self) -> None:
        """Drawing the picture would be most of the cost of a step."""

    def _balance_chunk(self, chunk: Any, objs: Any) -> None:
        # Crafter picks from a set, whose order differs between copies.
        super()._balance_chunk(chunk, sorted(objs, key=lambda creature: tuple(creature.pos)))

    @property
    def materials(self) -> np.ndarray:
        """By column and row: 1 + the index in `crafter.constants.materials`."""
        return self.world._mat_map

    def advance(self, action: int, rng: np.random.Generator) -> None:
        self._luck.rng = rng
        self.step(action)
        self._luck.rng = None

    def picture(self) -> np.ndarray:
        """Night is drawn with noise, which must not use up the game's own luck."""
        self._luck.rng = np.random.default_rng(self._step)
        return self.render((432, 432))


@cache
def _untouched() -> Game:
    return Game()


def new_game(rng: np.random.Generator) -> Game:
    """The fixed map, with the player on free ground near the middle."""
    game = copy.deepcopy(_untouched())
    while True:
        start = game.player.pos + rng.integers(-START_RADIUS, START_RADIUS + 1, 2)
        if game.player.is_free(start, crafter.constants.walkable):
            game.world.move(game.player, start)
            return game
