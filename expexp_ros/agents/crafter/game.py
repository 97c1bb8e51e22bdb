"""The `crafter` package's game on one fixed map, made so that a copy replays the same."""

import copy
from functools import cache
from typing import Any

import crafter
import numpy as np

from expexp_ros.agents.crafter.world import CHUNK, SIZE, CrafterWorld

MAP_SEED = 35
START_RADIUS = 4


class Game(crafter.Env):
    """Crafter's game, made to be copied and to step without drawing.

    All use of Crafter's private attributes is in this class and in `CrafterWorld`.
    """

    _world: Any
    _view: Any

    def __init__(self) -> None:
        super().__init__(area=(SIZE, SIZE), size=432, length=None, seed=MAP_SEED)
        self.reset()
        self._sem_view = tuple
        self._world = CrafterWorld(self._world)
        self.world = self._world
        self.player = self._player
        self._view = tuple(self._view.tolist())
        self._local_view._world = self.world

    def __deepcopy__(self, memo: dict) -> "Game":
        constant = (self._textures, self._item_view, self.world._mat_names, self.world._mat_ids)
        memo.update({id(part): part for part in constant})
        clone = Game.__new__(Game)
        memo[id(self)] = clone
        clone.__dict__.update(copy.deepcopy(vars(self), memo))
        return clone

    def _obs(self) -> None:
        """Skip the picture, which would be most of the cost of a step."""

    def _balance_chunk(self, chunk: Any, objs: Any) -> None:
        self.world.random.select_row((chunk[0] * SIZE // CHUNK + chunk[2]) // CHUNK)
        # Crafter picks from a set, whose order differs between copies.
        super()._balance_chunk(chunk, sorted(objs, key=lambda creature: creature.cell))

    def advance(self, action: int, rng: np.random.Generator) -> None:
        self.world.random.draw(rng)
        self.step(action)

    def picture(self) -> np.ndarray:
        """Draw the game. Night is drawn with noise, which must not use the game's own numbers."""
        numbers = self.world.random
        self.world.random = np.random.default_rng(self._step)
        picture = self.render()
        self.world.random = numbers
        return picture


@cache
def _initial_game() -> Game:
    return Game()


def make_game(rng: np.random.Generator) -> Game:
    """Start on the fixed map, with the player on free ground near the middle."""
    game = copy.deepcopy(_initial_game())
    while True:
        start = game.player.pos + rng.integers(-START_RADIUS, START_RADIUS + 1, 2)
        if game.player.is_free(start, crafter.constants.walkable):
            game.world.move(game.player, start)
            return game
