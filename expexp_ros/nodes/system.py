"""Which nodes to start, for both the launch files and the `expexp-ros` command.

`ros2 launch` may run on a Python without our libraries, so this imports none.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from expexp_ros.errors import ExpexpError, require_known

Value = str | int | float | bool | list[str]

HOUSE = "house"
RESPAWN_DELAY = 1.0
ARGUMENTS = {
    "scenario": "The fault to bring about, or none. Default: a tour of them all",
    "object": "The object to fetch. Default: drawn from the seed",
    "seed": "The first episode's seed. Default: the first from 0 on which the task fails",
    "simulator": "auto, gazebo or mujoco. Default: auto, which is Gazebo where it is installed",
    "gui": "true opens the simulator's window. Default: false",
    "real_time_factor": "Simulated seconds for each real one. Default: 3",
    "world": "A shipped house's name, or a house file. Default: home",
    "agent": "house, minigrid, crafter or module:factory. Default: house",
    "model": "The failure model: default, paper or a folder",
    "style": "action, context or history. Default: context",
    "namespace": "The namespace of all nodes",
    "params_file": "A ROS parameter file for all nodes, read before the other arguments",
    "discovery": "localhost (the default), or environment to let other computers see the robot",
}
"""An empty argument leaves the node's own default, or the parameter file's value."""

MONITOR_ARGUMENTS = {
    "actions": "The top-level actions, with commas between. Default: any abort that is not retried",
    "settling_time": "Seconds within which a retry makes an abort harmless. Default: 3",
    "model": "A folder from `expexp-ros train failure`. Default: codes and checks alone",
    "sentences": "A YAML file that extends or translates the sentences",
    "use_sim_time": "true if the robot runs on /clock. Default: false",
    "namespace": "The robot's namespace",
    "params_file": "A ROS parameter file, read before the other arguments",
}

_FOR_SIMULATOR = ("scenario", "object", "simulator", "gui", "world")
_FOR_EXPLAINER = ("model", "style")


@dataclass(frozen=True)
class Program:
    """A node to start. If one that does not respawn ends, they all stop."""

    name: str
    parameters: dict[str, Value]
    respawn: bool


def plan(arguments: Mapping[str, str]) -> list[Program]:
    """The nodes for these arguments."""
    given = {name: _parse(name, text) for name, text in arguments.items() if text}
    agent = given.get("agent", HOUSE)

    def program(name: str, keys: tuple[str, ...], respawn: bool, **fixed: str | bool) -> Program:
        return Program(name, {key: given[key] for key in keys if key in given} | fixed, respawn)

    pace = ("seed", "real_time_factor")
    if agent == HOUSE:
        starting: dict[str, str | bool] = {"wait_for_node": "failure_explainer"}
        if "seed" not in given:
            starting["skip_harmless"] = True
        return [
            program("simulator", _FOR_SIMULATOR + pace, False, **starting),
            program("failure_explainer", _FOR_EXPLAINER, True, use_sim_time=True),
            program("why_not", (), True, use_sim_time=True),
        ]
    if unused := [name for name in _FOR_SIMULATOR + _FOR_EXPLAINER if name in given]:
        raise ExpexpError(f"{unused[0]} applies to the agent {HOUSE}, not to {agent}.")
    return [
        program("agent_runner", ("agent", *pace), False, wait_for_node="why_not"),
        program("why_not", ("agent",), True),
    ]


def plan_monitor(arguments: Mapping[str, str]) -> list[Program]:
    """The node for these arguments."""
    keys = arguments.keys() - {"namespace", "params_file"}
    parameters = {key: _parse(key, arguments[key]) for key in keys if arguments[key]}
    return [Program("monitor", parameters, respawn=True)]


def find_params_file(arguments: Mapping[str, str]) -> list[Path]:
    """The parameter file, if one is given."""
    if not (name := arguments.get("params_file")):
        return []
    if not (path := Path(name).expanduser()).is_file():
        raise ExpexpError(f"There is no parameter file {name}.")
    return [path]


def discovery_environment(arguments: Mapping[str, str]) -> dict[str, str]:
    """The variables that keep a simulated robot from talking to a real one.

    They are set even where they exist, because sourcing ROS sets the range to the whole subnet.
    """
    choice = arguments.get("discovery") or "localhost"
    require_known("discovery", choice, ("localhost", "environment"))
    local = {
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
        "ROS_STATIC_PEERS": "",
        "ROS_DISCOVERY_SERVER": "",
        "GZ_IP": "127.0.0.1",
    }
    return local if choice == "localhost" else {}


def _parse(name: str, text: str) -> Value:
    if name in ("gui", "use_sim_time"):
        return require_known(f"{name} value", text.lower(), ("true", "false")) == "true"
    if name == "actions":
        return re.findall(r"[^\s,'\"\[\]]+", text) or [""]
    kind = {"seed": int, "real_time_factor": float, "settling_time": float}.get(name, str)
    try:
        return kind(text)
    except ValueError as error:
        wanted = "a whole number" if kind is int else "a number"
        raise ExpexpError(f"{name} must be {wanted}, not {text!r}.") from error
