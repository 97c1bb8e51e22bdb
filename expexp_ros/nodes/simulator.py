"""Run the simulated Fetch, and publish what its software knows."""

from dataclasses import replace
from itertools import cycle
from typing import override
from uuid import uuid4

from nav_msgs.msg import Odometry
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger

import expexp_ros.msg as msg
from expexp_ros.errors import ExpexpError
from expexp_ros.house.plan import load_house
from expexp_ros.nodes.support import conversions, qos
from expexp_ros.nodes.support.listener import Listener
from expexp_ros.nodes.support.player import SEEDS, PlayerNode
from expexp_ros.nodes.support.scene_topics import SceneTopics
from expexp_ros.sim.episode import Episode, Tick
from expexp_ros.sim.fetch import JOINT_NAMES
from expexp_ros.sim.hardware import TICK
from expexp_ros.sim.objects import OBJECTS
from expexp_ros.sim.physics import SIMULATORS, choose_simulator
from expexp_ros.sim.world.scenarios import SCENARIOS
from expexp_ros.srv import MoveObject, StartTask
from expexp_ros.task.state import Status
from expexp_ros.task.tracker import failure_id

MAX_SKIPS = 10
"""How many seeds are tried in search of one on which a scenario fails."""


def _object_of(seed: int) -> str:
    return OBJECTS[seed % len(OBJECTS)]


class SimulatorNode(PlayerNode):
    """Plays episodes, and lets a user start one, move a thing or have the advice followed.

    Simulated time runs on across episodes. After one ends, its last state is repeated.
    """

    def __init__(self) -> None:
        super().__init__("simulator", "fetch", TICK)
        scenario = self.parameter(
            "scenario", "", "The fault to bring about. Empty: a tour", choices=("", *SCENARIOS)
        )
        self._object = self.parameter(
            "object", "", "The object to fetch. Empty: picked by the seed", choices=("", *OBJECTS)
        )
        asked = self.parameter("simulator", "auto", "The physics engine", choices=SIMULATORS)
        self._gui = self.parameter("gui", False, "Open the simulator's window")
        self._skip_harmless = self.parameter(
            "skip_harmless", False, "Pass over seeds on which the scenario is too mild to matter"
        )
        self._house = load_house(self.parameter("world", "home", "A house's name, or its file"))
        self.status.simulator = choose_simulator(asked)
        self.get_logger().info(f"simulator:={asked} uses {self.status.simulator}.")
        self.status.scenarios = list(SCENARIOS)
        self.status.objects = list(OBJECTS)
        if scenario:
            self.keep_going = False
        self._tour = cycle([scenario] if scenario else SCENARIOS)

        self._ticks_so_far = 0
        self._episode: Episode | None = None
        self._tick: Tick | None = None
        self._advice: msg.FailureExplanation | None = None
        self._clock_topic = self.create_publisher(Clock, "/clock", 10)
        self._states = self.create_publisher(msg.TaskState, "task_state", qos.STREAM)
        self._truths = self.create_publisher(msg.TaskState, "simulator_truth", qos.STREAM)
        self._joints = self.create_publisher(JointState, "joint_states", 10)
        self._odometry = self.create_publisher(Odometry, "odom", 10)
        self._explanations = Listener(
            self, msg.FailureExplanation, "failure_explanation", qos.HISTORY, self._on_explanation
        )
        self.create_service(StartTask, "start_task", self._on_start)
        self.create_service(Trigger, "apply_recovery", self._on_apply)
        self.create_service(MoveObject, "move_object", self._on_move)
        self._start_next(self.seed)
        SceneTopics(self, lambda: self._episode.scene if self._episode else None)

    @override
    def now(self) -> float:
        """The simulated time, which this node makes."""
        return self._ticks_so_far * TICK

    @override
    def next_episode(self) -> None:
        self._start_next(self.status.seed + 1)

    def _start_next(self, first_seed: int) -> None:
        self._start(next(self._tour), self._object, first_seed % SEEDS, self._skip_harmless)

    def _fails(self, scenario: str, object_name: str, seed: int) -> bool:
        """Try an episode out of sight, on the quick engine."""
        with Episode(self._house, scenario, object_name or _object_of(seed), seed) as episode:
            return any(episode.failed_action for _ in episode.run())

    def _start(self, scenario: str, object_name: str, seed: int, skip_harmless: bool) -> None:
        """Begin a new episode. A request that is refused leaves the running one as it is."""
        if skip_harmless and scenario != "none":
            seeds = ((seed + i) % SEEDS for i in range(MAX_SKIPS))
            seed = next((one for one in seeds if self._fails(scenario, object_name, one)), seed)
        object_name = object_name or _object_of(seed)
        episode_id = uuid4().hex[:12]
        episode = Episode(
            self._house,
            scenario,
            object_name,
            seed,
            simulator=self.status.simulator,
            gui=self._gui,
            robot_id=self.robot_id,
            episode_id=episode_id,
        )
        self.close()
        self._episode = episode
        self.status.scenario = scenario
        self.status.object = object_name
        self.status.seed = seed
        self.status.episode_id = episode_id
        self._run(episode)

    def _run(self, episode: Episode) -> None:
        """Let the robot make an attempt from where everything now is."""
        self._ticks = episode.run()
        self._tick = None
        self._advice = None
        self.announce(self.status.RUNNING, self.now())

    @override
    def advance(self) -> bool:
        fresh = next(self._ticks, None)
        self._tick = fresh or self._tick
        self._ticks_so_far += 1
        self._clock_topic.publish(Clock(clock=conversions.stamp_to_ros(self.now())))
        if self._tick:
            self._publish(self._tick)
        if fresh and fresh.agent_step:
            self.agent_steps.publish(conversions.agent_step_to_ros(fresh.agent_step, self.now()))
        if not fresh and self.running and self._episode:
            failed = self._episode.failed_action
            self.announce(self.status.FAILED if failed else self.status.SUCCEEDED, self.now())
        return bool(fresh and fresh.agent_step)

    def _publish(self, tick: Tick) -> None:
        now = self.now()
        joints = tick.joints
        self._states.publish(conversions.task_state_to_ros(replace(tick.state, stamp=now)))
        if self._truths.get_subscription_count():
            self._truths.publish(conversions.task_state_to_ros(replace(tick.truth, stamp=now)))
        self._joints.publish(
            conversions.joints_to_ros(now, JOINT_NAMES, joints.positions, joints.velocities)
        )
        self._odometry.publish(conversions.odometry_to_ros(now, tick.odometry, tick.state.velocity))

    def _on_explanation(self, explanation: msg.FailureExplanation) -> None:
        if self._tick:
            state = self._tick.state
            failed = (action for action in state.actions if action.status == Status.FAILED)
            ids = (failure_id(state.robot_id, state.episode_id, a.name, a.attempt) for a in failed)
            if explanation.failure_id in ids:
                self._advice = explanation

    def _on_start(self, request: StartTask.Request, _: StartTask.Response) -> StartTask.Response:
        try:
            self._start(
                request.scenario or "none", request.object, request.seed, request.skip_harmless
            )
        except ExpexpError as error:
            return StartTask.Response(success=False, message=str(error))
        self.keep_going = False
        return StartTask.Response(
            success=True, message="Started.", episode_id=self.status.episode_id
        )

    def _on_apply(self, *_: object) -> Trigger.Response:
        """Have a bystander follow the published verb and target, and try again."""
        self._explanations.catch_up()
        advice = self._advice
        if not (self._episode and advice):
            return Trigger.Response(success=False, message="No explained failure is standing.")
        if not advice.recovery_verb:
            return Trigger.Response(success=False, message="The explanation gives no advice.")
        while self.running:
            self.advance()
        try:
            self._episode.apply(advice.recovery_verb, advice.recovery_target)
        except ExpexpError as error:
            return Trigger.Response(success=False, message=str(error))
        self._run(self._episode)
        return Trigger.Response(success=True, message=advice.recovery)

    def _on_move(self, request: MoveObject.Request, _: MoveObject.Response) -> MoveObject.Response:
        assert self._episode
        try:
            self._episode.move_thing(request.name, request.position.x, request.position.y)
        except ExpexpError as error:
            return MoveObject.Response(success=False, message=str(error))
        self.keep_going = False
        self._run(self._episode)
        return MoveObject.Response(success=True, message="Moved.")

    @override
    def close(self) -> None:
        if self._episode:
            self._episode.close()
