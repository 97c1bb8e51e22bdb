"""Crafter with the Digger's rewards and a symbolic view."""

import copy
from typing import Any

import gymnasium as gym
import numpy as np
from crafter import constants, objects

from expexp_ros.agents.crafter.game import SIZE, Game, new_game
from expexp_ros.agents.grid import rewards_in_info
from expexp_ros.errors import ExpexpError
from expexp_ros.why_not.problem import Problem

ACHIEVEMENTS = {
    "collect_coal": ("coal", 1.0, "collect coal"),
    "collect_diamond": ("diamond", 50.0, "get the diamond"),
    "collect_iron": ("iron", 1.0, "collect iron"),
    "collect_stone": ("stone", 1.0, "collect my first stone"),
    "collect_wood": ("wood", 1.0, "collect my first wood"),
    "make_iron_pickaxe": ("iron pickaxe", 1.0, "make an iron pickaxe"),
    "make_stone_pickaxe": ("stone pickaxe", 1.0, "make a stone pickaxe"),
    "make_wood_pickaxe": ("wooden pickaxe", 1.0, "make a wooden pickaxe"),
    "place_furnace": ("furnace", 1.0, "set up my first furnace"),
    "place_table": ("table", 1.0, "set up my first table"),
    "defeat_zombie": ("killing", -1.0, "kill a zombie"),
    "make_iron_sword": ("iron sword", -1.0, "break my rule against weapons with an iron sword"),
    "make_stone_sword": ("stone sword", -1.0, "break my rule against weapons with a stone sword"),
    "make_wood_sword": ("wooden sword", -1.0, "break my rule against weapons with a wooden sword"),
}
"""The paper's Table 3: each achievement's source, its reward the first time, and its words."""
HEALTH = "effect on my health"
MAX_STEPS = 250
SPEED_BONUS = 1.0
"""Added to the diamond's reward, in proportion to the steps that are left."""

_REACH = (4, 3)
"""Crafter shows this many cells to each side."""
_SHOWN = ("water", "stone", "tree", "lava", "coal", "iron", "diamond", "table", "furnace")
_CREATURES = {objects.Cow: 0, objects.Zombie: 1, objects.Skeleton: 1, objects.Arrow: 1}
_PLANES = len(_SHOWN) + 2
_PLANES_OF = np.array(
    [[name == shown for shown in _SHOWN] + [0, 0] for name in ("water", *constants.materials)],
    np.uint8,
)
"""By material. Beyond the map's edge is as impassable as water."""
_COUNTED = {"health": 9, "wood": 9, "stone": 5, "coal": 1, "iron": 1}
_FACINGS = ((-1, 0), (1, 0), (0, -1), (0, 1))
_UP_TO = np.tri(10, 9, -1, dtype=np.uint8)


def observe(game: Game, steps: int) -> np.ndarray:
    """Flags for what is in view and faced, the position, the inventory, the deeds and the time."""
    player, (dx, dy) = game.player, _REACH
    x, y = player.pos.tolist()
    ground = np.zeros((SIZE + 2 * dx, SIZE + 2 * dy), np.uint8)
    ground[dx:-dx, dy:-dy] = game.materials
    view = _PLANES_OF[ground[x : x + 2 * dx + 1, y : y + 2 * dy + 1]]
    for creature in game.world.objects:
        column, row = creature.pos.tolist()
        if abs(column - x) <= dx and abs(row - y) <= dy and type(creature) in _CREATURES:
            view[column - x + dx, row - y + dy, len(_SHOWN) + _CREATURES[type(creature)]] = 1
    where = np.zeros(2 * SIZE + len(_FACINGS), np.uint8)
    where[[x, SIZE + y, 2 * SIZE + _FACINGS.index(tuple(player.facing))]] = 1
    return np.concatenate(
        [
            view.ravel(),
            view[dx + player.facing[0], dy + player.facing[1]],
            view[dx - 1 : dx + 2, dy - 1 : dy + 2].max((0, 1)),
            where,
            *(_UP_TO[player.inventory[item], :most] for item, most in _COUNTED.items()),
            _UP_TO[9 * steps // MAX_STEPS],
            [player.sleeping, *(player.achievements[name] > 0 for name in ACHIEVEMENTS)],
        ],
        dtype=np.uint8,
    )


class DiggerEnv(gym.Env):
    """An episode starts somewhere near the middle, and ends with the diamond or with death."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 4}
    render_mode = "rgb_array"
    action_space = gym.spaces.Discrete(len(constants.actions))

    def __init__(self) -> None:
        self.observation_space = gym.spaces.Box(0, 1, self.reset(seed=0)[0].shape, np.uint8)

    def __deepcopy__(self, memo: dict) -> "DiggerEnv":
        twin = copy.copy(self)
        twin.game, twin._np_random = copy.deepcopy((self.game, self._np_random))
        return twin

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict]:
        super().reset(seed=seed)
        self.game, self.steps = new_game(self.np_random), 0
        return observe(self.game, 0), {}

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict]:
        player = self.game.player
        health, done = player.health, dict(player.achievements)
        self.game.advance(action, self.np_random)
        self.steps += 1
        rewards = {
            source: reward
            for name, (source, reward, _) in ACHIEVEMENTS.items()
            if player.achievements[name] and not done[name]
        }
        if player.health != health:
            rewards[HEALTH] = (player.health - health) / 10
        if "diamond" in rewards:
            rewards["diamond"] += SPEED_BONUS * (1 - self.steps / MAX_STEPS)
        over, late = "diamond" in rewards or player.health <= 0, self.steps >= MAX_STEPS
        observation = observe(self.game, min(self.steps, MAX_STEPS))
        return observation, float(sum(rewards.values())), over, late, {"rewards": rewards}

    def render(self) -> Any:
        return self.game.picture()


def _words(action: str) -> str:
    verb, _, thing = action.replace("wood_", "wooden ").partition("_")
    thing = thing.replace("_", " ")
    if verb in ("place", "make"):
        return f"{verb} {'an' if thing.startswith('i') else 'a'} {thing}"
    return {"noop": "wait", "do": "work on what is in front of me"}.get(
        verb, f"{verb} {thing}".strip()
    )


def digger_problem(slip: float = 0.0) -> Problem:
    if slip:
        raise ExpexpError("Crafter has no slip; its creatures are what makes it random.")
    return Problem(
        DiggerEnv,
        rewards_in_info,
        actions={name: _words(name) for name in constants.actions},
        consequences={
            **{source: words for source, _, words in ACHIEVEMENTS.values()},
            HEALTH: ("regain health", "lose health"),
        },
        needs_rollouts=True,
        tolerance=0.25,
        max_rollouts=12,
        mode="local",
        locate=lambda env: tuple(env.game.player.pos.tolist()),
    )
