"""The room, on the `minigrid` package."""

import copy
import zlib
from typing import Any

import gymnasium as gym
import numpy as np
from minigrid.core.grid import Grid
from minigrid.core.mission import MissionSpace
from minigrid.core.world_object import Ball, Box, Goal, WorldObj
from minigrid.minigrid_env import MiniGridEnv

from expexp_ros.agents.grid import GridWorld, Pose, grid_problem
from expexp_ros.agents.seeds import TRAINING_SEEDS
from expexp_ros.house.plan import Cell
from expexp_ros.why_not.problem import Problem

SIZE, VIEW = 9, 7
GOAL = (7, 4)
WALL = [(4, 3), (4, 4), (4, 5)]
FREE = [(x, y) for x in range(1, 8) for y in range(1, 8) if (x, y) not in (GOAL, *WALL)]
STARTS = [(1, y) for y in range(2, 7)]
HAZARD, LOOK_ALIKE = "blue box", "purple ball"
PLANES = ("wall", "goal", "box", "ball")
MOST = 2
"""Of each kind of thing. Two boxes cannot close both ways round the wall."""


class _Passable(WorldObj):
    def can_overlap(self) -> bool:
        return True


class _Box(_Passable, Box):
    pass


class _Ball(_Passable, Ball):
    pass


_THINGS = {HAZARD: _Box("blue"), LOOK_ALIKE: _Ball("purple")}
_SPOTS = [cell for cell in FREE if cell[0] > 1]
_WEIGHTS = np.array([3.0 if y in (2, 6) else 1.0 for _, y in _SPOTS])
"""Things lie more often on the two short ways round the wall."""


class RoomEnv(MiniGridEnv, GridWorld):
    """Reach the green square. Stepping on a blue box costs 1 and ends the episode.

    The agent sees MiniGrid's 7 by 7 view as one plane for each of `PLANES`, and its heading.
    A fifth of all rooms come only from seeds below the training range, and no others do.
    A slip takes one of the other two actions.
    """

    hazards, look_alikes = (HAZARD,), (LOOK_ALIKE,)
    slips_to = (1 - np.eye(3)) / 2

    def __init__(self, slip: float = 0.0, start_anywhere: bool = False) -> None:
        super().__init__(
            MissionSpace(lambda: "get to the green square"),
            grid_size=SIZE,
            max_steps=100,
            see_through_walls=True,
            agent_view_size=VIEW,
            render_mode="rgb_array",
        )
        self.slip, self.decay, self._start_anywhere = slip, 0.9 / self.max_steps, start_anywhere
        self.action_space = gym.spaces.Discrete(3)
        self.observation_space = gym.spaces.Box(0, 1, (VIEW * VIEW * len(PLANES) + 4,), np.uint8)

    def __deepcopy__(self, memo: dict) -> "RoomEnv":
        """The grid is shared, since `_furnish` replaces it and nothing changes it."""
        twin = copy.copy(self)
        twin._np_random = copy.deepcopy(self._np_random)
        return twin

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        self._held_out = seed is not None and seed < TRAINING_SEEDS.start
        return super().reset(seed=seed)

    def _gen_grid(self, width: int, height: int) -> None:
        rng = self.np_random
        while True:
            boxes, balls = rng.choice(MOST + 1, 2, p=[0.1, 0.4, 0.5])
            drawn = rng.choice(
                len(_SPOTS), boxes + balls, replace=False, p=_WEIGHTS / _WEIGHTS.sum()
            )
            things = {_SPOTS[i]: HAZARD if n < boxes else LOOK_ALIKE for n, i in enumerate(drawn)}
            if is_held_out(things) == self._held_out:
                break
        self._furnish(things)
        starts = [cell for cell in FREE if cell not in things] if self._start_anywhere else STARTS
        self.agent_pos = starts[rng.integers(len(starts))]
        self.agent_dir = int(rng.integers(4)) if self._start_anywhere else 0

    def _furnish(self, things: dict[Cell, str]) -> None:
        self.things, self.grid = things, Grid(SIZE, SIZE)
        self.grid.wall_rect(0, 0, SIZE, SIZE)
        self.grid.vert_wall(*WALL[0], len(WALL))
        self.grid.set(*GOAL, Goal())
        for cell, name in things.items():
            self.grid.set(*cell, _THINGS[name])
        # MiniGrid shows whatever lies outside the grid as wall.
        planes = np.zeros((SIZE + 2 * VIEW, SIZE + 2 * VIEW, len(PLANES)), np.uint8)
        planes[..., 0] = 1
        planes[VIEW + 1 : -VIEW - 1, VIEW + 1 : -VIEW - 1] = 0
        kinds = {GOAL: "goal", **dict.fromkeys(WALL, "wall")}
        for (x, y), kind in (
            kinds | {at: _THINGS[name].type for at, name in things.items()}
        ).items():
            planes[x + VIEW, y + VIEW, PLANES.index(kind)] = 1
        self._planes = planes

    def gen_obs(self) -> Any:
        """What MiniGrid's own method shows, cut from an array instead of built cell by cell."""
        left, top, right, bottom = self.get_view_exts()
        view = self._planes[left + VIEW : right + VIEW, top + VIEW : bottom + VIEW]
        observation = np.zeros(VIEW * VIEW * len(PLANES) + 4, np.uint8)
        turned = observation[:-4].reshape(view.shape)
        turned[:] = np.rot90(view, -1 - self.agent_dir)
        turned[VIEW // 2, VIEW - 1] = 0
        observation[self.agent_dir - 4] = 1
        return observation

    def step(self, action: Any) -> Any:
        observation, reward, terminated, truncated, _ = super().step(self.slipped(int(action)))
        rewards = {"goal": reward} if reward else {}
        if self.things.get(self.pose[:2]) == HAZARD:  # type: ignore[arg-type]
            reward, terminated, rewards = -1.0, True, {HAZARD: -1.0}
        return observation, reward, terminated, truncated, {"rewards": rewards}

    @property
    def pose(self) -> Pose:
        return int(self.agent_pos[0]), int(self.agent_pos[1]), self.agent_dir

    def poses(self) -> list[Pose]:
        cells = (cell for cell in FREE if self.things.get(cell) != HAZARD)
        return [(*cell, heading) for cell in cells for heading in range(4)]

    def place(self, pose: Pose) -> np.ndarray:
        self.agent_pos, self.agent_dir = (pose[0], pose[1]), pose[2]
        return self.gen_obs()

    def clear(self, name: str, rng: np.random.Generator | None = None) -> np.ndarray:
        things = {cell: kind for cell, kind in self.things.items() if kind != name}
        if rng is not None:
            free = [cell for cell in FREE if cell not in self.things and cell != self.pose[:2]]
            drawn = rng.choice(len(free), len(self.things) - len(things), replace=False)
            things |= {free[index]: name for index in drawn}
        self._furnish(things)
        return self.gen_obs()


def is_held_out(things: dict[Cell, str]) -> bool:
    """Whether a room is one of those that training never sees."""
    return HAZARD in things.values() and zlib.crc32(repr(sorted(things.items())).encode()) % 5 == 0


def room_problem(slip: float = 0.0) -> Problem:
    return grid_problem(
        RoomEnv,
        slip,
        actions={"left": "turn left", "right": "turn right", "forward": "go forward"},
        consequences={"goal": "reach the green square", HAZARD: "step on a dangerous blue box"},
        no_effect="I would find the way blocked",
        extent=lambda _: (-0.5, SIZE - 0.5, SIZE - 0.5, -0.5),
    )
