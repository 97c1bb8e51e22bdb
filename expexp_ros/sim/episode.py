"""One run of the pick-and-place task, tick by tick."""

from collections.abc import Callable, Iterator
from copy import copy, deepcopy
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from math import cos
from typing import Self

import numpy as np

from expexp_ros.agents.router import Router
from expexp_ros.errors import ExpexpError, require_known
from expexp_ros.house.plan import DINING_TABLE, KITCHEN_COUNTER, Cell, House
from expexp_ros.sim import fetch
from expexp_ros.sim.furniture import drop_off_spot, surface_of
from expexp_ros.sim.objects import USUAL, Catalogue
from expexp_ros.sim.physics import TICK, Snapshot, choose_simulator
from expexp_ros.sim.robot import driving, handling, looking
from expexp_ros.sim.robot.localization import Localizer, to_twist
from expexp_ros.sim.robot.memory import Memory
from expexp_ros.sim.robot.robot import ActionFailedError, Robot, Ticks
from expexp_ros.sim.scene import Scene, draw_scene
from expexp_ros.sim.shapes import as_vector
from expexp_ros.sim.world.bystander import follow_advice, put_at
from expexp_ros.sim.world.scenarios import SCENARIOS, Setting
from expexp_ros.sim.world.world import Readings, World
from expexp_ros.task.features import distance
from expexp_ros.task.state import ActionState, Status, TaskState, Vector
from expexp_ros.why_not.step import AgentStep

ACTIONS = ("move", "segment", "detect", "findgrasp", "grasp", "lift", "place")
ACTION_SECONDS = 150.0
"""An action that takes longer has failed."""
MEMORY_NOISE, START_NOISE = 0.005, 0.015
_router = cache(Router.load)


@dataclass(frozen=True)
class Tick:
    """One moment of an episode.

    `joints` are in the order of `fetch.JOINT_NAMES`. `odometry` is the planar pose from the
    wheels alone. `agent_step` is set when the route policy has just chosen.
    """

    state: TaskState
    joints: Readings
    odometry: Vector
    agent_step: AgentStep | None
    _start: Scene
    _snapshot: Snapshot

    @property
    def scene(self) -> Scene:
        """Where everything truly is."""
        return self._snapshot.applied_to(self._start)

    @cached_property
    def truth(self) -> TaskState:
        """The task state without error. Every item is listed; those at the goal are `detected`."""
        scene = self.scene
        at_goal = scene.on(surface_of(scene.house, self.state.goal))
        return replace(
            self.state,
            pose=scene.robot.planar,
            velocity=to_twist(*self._snapshot.velocities[fetch.WHEELS].tolist()),
            entities=tuple(replace(it.entity, detected=it in at_goal) for it in scene.items),
            signals={},
        )


class Episode:
    """A world drawn from a seed, changed by a scenario, and a robot that is told neither.

    `noise` scales all of the robot's sensing errors.
    """

    def __init__(
        self,
        house: House,
        scenario: str | Callable[[Setting], None],
        object_name: str,
        seed: int,
        *,
        simulator: str = "mujoco",
        gui: bool = False,
        robot_id: str = "fetch",
        episode_id: str = "0",
        noise: float = 1.0,
        catalogue: Catalogue = USUAL,
    ) -> None:
        if isinstance(scenario, str):
            scenario = SCENARIOS[require_known("scenario", scenario, SCENARIOS)]
        require_known("object", object_name, [item.name for item in catalogue.fetchable])
        if seed < 0:
            raise ExpexpError(f"A seed must be 0 or more, not {seed}.")
        self._start_world = partial(
            World, noise=noise, simulator=choose_simulator(simulator), gui=gui
        )
        layout, changes, self._rng = np.random.default_rng(seed).spawn(3)
        route = partial(_router().plan, house)
        scene, cells = draw_scene(house, object_name, catalogue, route, layout)
        self._robot = _wake_robot(scene, object_name, self._rng, noise)
        self.setting = Setting(scene, scene[object_name], cells, changes)
        scenario(self.setting)

        self._state = TaskState(-TICK, robot_id, episode_id, object_name)
        self._actions = {name: ActionState(name) for name in ACTIONS}
        self._world: World | None = None
        self._ticks = self._choices = 0
        self._choice: AgentStep | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop the physics. The episode can go on from where everything now is."""
        if self._world:
            world, self._world = self._world, None
            del self._robot.sensors
            world.close()
            self.setting.scene = world.scene

    def fork(self) -> "Episode":
        """A copy that goes its own way from here."""
        self.close()
        twin = copy(self)
        parts = self.setting, self._robot, self._rng, self._actions
        twin.setting, twin._robot, twin._rng, twin._actions = deepcopy(parts)
        return twin

    def apply(self, verb: str, target: str) -> None:
        """Have a bystander follow a recovery. `run` then tries again."""
        self.close()
        follow_advice(self.setting, self._robot, verb, target)

    def move_thing(self, name: str, x: float, y: float) -> None:
        """Have a bystander put a thing elsewhere. `run` then starts again from where the robot is.

        If that is refused, the run goes on as it was.
        """
        robot = self._robot
        if robot.delivered:
            raise ExpexpError("The task is done. Start another one first.")
        if robot.grasp and name == robot.wanted:
            raise ExpexpError(f"The robot is holding the {name}.")
        if any(self._actions[action].status == Status.ACTIVE for action in ACTIONS[-3:]):
            raise ExpexpError("The robot's arm is moving. Try again when it has stopped.")
        scene = put_at(self.scene, name, x, y)
        self.close()
        self.setting.scene = scene
        robot.halt()

    @property
    def scene(self) -> Scene:
        """Where everything truly is."""
        return self._world.scene if self._world else self.setting.scene

    @property
    def failed_action(self) -> str:
        """The action that ended the last run, or "" if none failed."""
        return next((a.name for a in self._actions.values() if a.status == Status.FAILED), "")

    @property
    def succeeded(self) -> bool:
        """Whether the object truly stands upright on its spot, and the robot is done."""
        scene = self.scene
        item = scene[self._robot.wanted]
        return (
            self._actions["place"].status == Status.SUCCEEDED
            and item in scene.on(scene.counter)
            and distance(item.pose.position, drop_off_spot(scene.house)) < 0.1
            and float(item.pose.rotation[2, 2]) > cos(0.1)
        )

    def run(self) -> Iterator[Tick]:
        """Do the task until it is done or an action fails, and then come to rest."""
        robot, setting = self._robot, self.setting
        world = self._world = self._world or self._start_world(
            setting.scene, setting.faults, self._rng
        )
        robot.sensors = world.sensors
        robot.memory.grow_stale(keep=robot.wanted if robot.grasp else "")
        for name in ("surface_seen", "unseen_share", "seen_from_side", "reach"):
            robot.signals.pop(name, None)
        for name in ACTIONS:
            self._set_status(name, Status.IDLE)

        for name, goal, skill in self._plan():
            self._set_status(name, Status.ACTIVE)
            spot = setting.scene.table.point(0.75) if goal == DINING_TABLE else None
            self._state = replace(
                self._state, goal=goal, goal_position=spot or drop_off_spot(robot.house)
            )
            try:
                yield from self._perform(world, skill)
            except ActionFailedError:
                self._set_status(name, Status.FAILED)
                break
            self._set_status(name, Status.SUCCEEDED)
        robot.halt()
        for _ in range(10):
            yield self._tick(world)

    def _plan(self) -> Iterator[tuple[str, str, Ticks]]:
        robot = self._robot
        if not (robot.grasp or robot.delivered):
            yield "move", DINING_TABLE, driving.move(robot, DINING_TABLE, self._choose)
            for skill in (looking.segment, looking.detect, handling.findgrasp, handling.grasp):
                yield skill.__name__, DINING_TABLE, skill(robot)
            yield "lift", DINING_TABLE, handling.lift(robot)
        if not robot.delivered:
            yield "move", KITCHEN_COUNTER, driving.move(robot, KITCHEN_COUNTER, self._choose)
        yield "place", KITCHEN_COUNTER, handling.place(robot)

    def _perform(self, world: World, skill: Ticks) -> Iterator[Tick]:
        yield self._tick(world)
        for count, _ in enumerate(skill):
            if count * TICK > ACTION_SECONDS:
                raise ActionFailedError
            yield self._tick(world)
            self._robot.check_health()

    def _set_status(self, name: str, status: Status) -> None:
        attempt = self._actions[name].attempt + (status == Status.ACTIVE)
        self._actions[name] = ActionState(name, status, attempt)

    def _choose(self, cell: Cell, goal: Cell) -> str:
        ids = {"robot_id": self._state.robot_id, "episode_id": self._state.episode_id}
        self._choice = _router().choose(self._robot.house, cell, goal, step=self._choices, **ids)
        self._choices += 1
        return self._choice.action

    def _tick(self, world: World) -> Tick:
        robot, time = self._robot, round(self._ticks * TICK, 3)
        readings = world.step(robot.command(), time)
        robot.update(readings)
        self._ticks += 1
        choice, self._choice = self._choice, None
        state = replace(
            self._state,
            stamp=time,
            pose=robot.localizer.pose,
            velocity=robot.velocity,
            commanded_velocity=robot.commanded,
            entities=robot.memory.entities,
            actions=tuple(self._actions.values()),
            signals=dict(robot.signals),
        )
        odometry = robot.localizer.odometry
        return Tick(state, readings, odometry, choice, self.setting.scene, world.snapshot)


def _wake_robot(scene: Scene, wanted: str, rng: np.random.Generator, noise: float) -> Robot:
    """A robot that knows about where it is, and where things were before the scenario."""
    remembered = []
    for item in scene.on(scene.table):
        x, y = item.pose.position[:2] + rng.normal(0, MEMORY_NOISE * noise, 2)
        remembered.append(item.standing_at((x, y, scene.table.height), item.pose.yaw))
    pose = as_vector(scene.robot.planar + rng.normal(0, START_NOISE * noise, 3))
    return Robot(scene.house, wanted, Localizer(scene.house, pose, rng, noise), Memory(remembered))
