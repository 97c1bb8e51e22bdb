"""The `crafter` package's game on one fixed map, made so that a copy replays the same."""

import copy
from functools import cache
from typing import Any

import crafter
import numpy as np

from expexp_ros.agents.crafter.world import CHUNK, SIZE, World

MAP_SEED = 35
START_RADIUS = 4


class Game(crafter.Env):
    """All use of Crafter's private attributes is in this class and in `World`."""

    _world: Any
    _view: Any

    def __init__(self) -> None:
        super().__init__(area=(SIZE, SIZE), size=432, length=None, seed=MAP_SEED)
        self.reset()
        self._sem_view = tuple
        self.world = self._world = World(self._world)
        self.player = self._player
        self._view = tuple(self._view.tolist())
        self._local_view._world = self.world

    def __deepcopy__(self, memo: dict) -> "Game":
        constant = (self._textures, self._item_view, self.world._mat_names, self.world._mat_ids)
        memo.update({id(part): part for part in constant})
        twin = memo[id(self)] = Game.__new__(Game)
        twin.__dict__.update(copy.deepcopy(vars(self), memo))
        return twin

    def _obs(self) -> None:
        """Drawing the picture would be most of the cost of a step."""

    def _balance_chunk(self, chunk: Any, objs: Any) -> None:
        self.world.random.turn_to((chunk[0] * SIZE // CHUNK + chunk[2]) // CHUNK)
        # Crafter picks from a set, whose order differs between copies.
        super()._balance_chunk(chunk, sorted(objs, key=lambda creature: creature.cell))

    def advance(self, action: int, rng: np.random.Generator) -> None:
        self.world.random.deal(rng)
        self.step(action)

    def picture(self) -> np.ndarray:
        """Night is drawn with noise, which must not use up the game's own luck."""
        luck, self.world.random = self.world.random, np.random.default_rng(self._step)
        picture = self.render()
        self.world.random = luck
        return picture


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
