"""The expert that the policy first imitates: a scripted digger that sees the whole map."""

import heapq
from functools import lru_cache

import numpy as np
from crafter import constants, objects

from expexp_ros.agents.crafter.game import Game
from expexp_ros.agents.crafter.world import SIZE

type Cell = tuple[int, int]

MOVES = {(-1, 0): "move_left", (1, 0): "move_right", (0, -1): "move_up", (0, 1): "move_down"}
PICKAXES = {
    "wood_pickaxe": {},
    "stone_pickaxe": {"stone": 1},
    "iron_pickaxe": {"iron": 1, "coal": 1, "stone": 4},
}
"""What to gather for each besides wood. The four stones are for the furnace."""
TABLE_WOOD = 2
"""The first two pickaxes share a table beside the rock. The last gets a new one on the spot."""
SIGHT = 3
BLOCKED = 8
"""The cost, in steps, of a first move into a creature."""
HURT = 7
CAMP = (19, 21)
PULL = 1.0
"""Each step that a material lies from the camp adds this to its cost. The nearest tree or ore
would often lead to the zombies in the east or the skeletons in the south."""
_NAMES = [None, *constants.materials]


def plan(game: Game) -> int:
    """Choose the next action towards the diamond."""
    return constants.actions.index(_defend(game) or _next_action(game))


def _defend(game: Game) -> str:
    """Once hurt, hit back at a zombie: a kill costs 1, and dying costs the diamond."""
    player = game.player
    beside = [
        move for move in MOVES if isinstance(game.world[player.pos + move][1], objects.Zombie)
    ]
    if player.health > HURT or not beside:
        return ""
    return "do" if tuple(player.facing) in beside else MOVES[beside[0]]


def _next_action(game: Game) -> str:
    have = game.player.inventory
    missing = [pickaxe for pickaxe in PICKAXES if not have[pickaxe]]
    if not missing:
        return _fetch(game, {"diamond"})
    pickaxe = missing[0]
    near = _within(game, 1)
    recipe = constants.make[pickaxe]
    unbuilt = [station for station in recipe["nearby"] if station not in near]
    if not unbuilt and all(have[item] >= count for item, count in recipe["uses"].items()):
        return f"make_{pickaxe}"
    last = len(missing) == 1
    short = {item for item, count in PICKAXES[pickaxe].items() if have[item] < count}
    if last and "furnace" in near:
        short.discard("stone")
    # A table is of no use if the way to what is missing leads out of sight of it.
    stays = not short or (not last and "stone" in _within(game, 2))
    table = stays and "table" in _within(game, 1 if last else SIGHT)
    tables_to_build = 1 if last else 2
    if table:
        tables_to_build -= 1
    if have["wood"] < len(missing) + TABLE_WOOD * tables_to_build:
        return _fetch(game, {"tree"})
    if short:
        # Digging to the ores gives stone on the way.
        return _fetch(game, short - {"stone"} or short)
    if table and not last:
        return _fetch(game, {"table"})
    if pickaxe == "wood_pickaxe" and "stone" not in near:
        return _fetch(game, {"stone"})
    return _build(game, unbuilt[0], [one for one in (*recipe["nearby"], "stone") if one in near])


def _within(game: Game, distance: int) -> tuple[str, ...]:
    return game.world.nearby(game.player.cell, distance)[0]


def _diggable(game: Game) -> set[str]:
    return {
        material
        for material, rule in constants.collect.items()
        if rule["leaves"] != material
        and all(game.player.inventory[tool] for tool in rule["require"])
    }


@lru_cache(maxsize=1024)
def _estimate_costs(targets: bytes) -> list[list[float]]:
    """Estimate, by column and row, the cost of reaching a flagged cell if nothing is in the way."""
    xs, ys = np.frombuffer(targets, bool).reshape(SIZE, SIZE).nonzero()
    line = np.arange(SIZE)[:, None]
    remote = PULL * (abs(xs - CAMP[0]) + abs(ys - CAMP[1]))
    costs = (abs(line - xs)[:, None] + abs(line - ys) + remote).min(2, initial=4 * SIZE)
    costs[xs, ys] = remote
    return costs.tolist()


def _fetch(game: Game, wanted: set[str]) -> str:
    """Find the first action of the cheapest way, walking and digging, to any of these materials."""
    ground = game.world.materials
    diggable = _diggable(game)
    left = _estimate_costs(np.array([name in wanted for name in _NAMES]).take(ground).tobytes())
    start = game.player.cell
    facing = game.player.facing
    # A*. An entry is the estimated whole cost, the first move, the cost so far, a cell, a facing.
    queue: list[tuple[float, Cell, int, Cell, Cell]] = [(0, (0, 0), 0, start, facing)]
    seen = set()
    while queue:
        _, first, cost, (x, y), heading = heapq.heappop(queue)
        if (x, y, heading) in seen:
            continue
        seen.add((x, y, heading))
        if game.world[x, y][0] in wanted:
            material, _ = game.world[start[0] + first[0], start[1] + first[1]]
            return "do" if first == facing and material in diggable else MOVES[first]
        for move in MOVES:
            cell = x + move[0], y + move[1]
            material, creature = game.world[cell]
            if material in constants.walkable:
                total = cost + 1 + (BLOCKED if creature is not None and not cost else 0)
            elif material in wanted or material in diggable:
                turn = 0 if move == heading else 1
                step_in = 0 if material in wanted else 1
                total = cost + turn + 1 + step_in
            else:
                continue
            entry = total + left[cell[0]][cell[1]], first if cost else move, total, cell, move
            heapq.heappush(queue, entry)
    return "noop"


def _build(game: Game, station: str, keep_near: list[str]) -> str:
    """Place a station in front, after making room or turning to where there is some."""
    player = game.player
    diggable = _diggable(game)
    material, creature = game.world[player.pos + player.facing]
    if material in constants.walkable and creature is None:
        return f"place_{station}"
    if material in diggable:
        return "do"

    def rank(move: Cell) -> tuple[bool, ...]:
        material, creature = game.world[player.pos + move]
        stand = player.pos + move if material in constants.walkable and not creature else player.pos
        ahead, creature = game.world[stand + move]
        near = game.world.nearby(stand, 1)[0]
        room = ahead in constants.walkable and creature is None
        return (
            material != "lava",
            room or ahead in diggable,
            all(k in near for k in keep_near),
            room,
        )

    return MOVES[max(MOVES, key=rank)]
