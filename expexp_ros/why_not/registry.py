"""Load an agent by its name."""

import importlib
from collections.abc import Callable
from pathlib import Path

from expexp_ros.errors import ExpexpError, UnknownNameError
from expexp_ros.resources import MODELS
from expexp_ros.why_not.agent import Agent

SHIPPED = {
    "house": "expexp_ros.agents.house.agent:load",
    "minigrid": "expexp_ros.agents.minigrid.agent:load",
    "crafter": "expexp_ros.agents.crafter.agent:load",
}
"""The function that loads each shipped agent from a model folder.

These are plugins, imported only when named. A colcon build installs no entry points to list them.
"""


def load_agent(name: str, model: Path | None = None) -> Agent:
    """Load a shipped agent, with its shipped weights or those in `model`, or `module:factory`.

    The factory takes no arguments and returns an `Agent`.
    """
    if name in SHIPPED:
        return _import_function(SHIPPED[name])(model or MODELS / name)
    module, _, factory = name.partition(":")
    if not all(part.isidentifier() for part in (*module.split("."), factory)):
        raise UnknownNameError("agent", name, [*SHIPPED, "module:factory"])
    if model is not None:
        raise ExpexpError(f"{name} loads its own model; a model folder is for shipped agents.")
    try:
        make_agent = _import_function(name)
    except ImportError as error:
        raise ExpexpError(f"Cannot import {module}: {error}. Is it on PYTHONPATH?") from error
    agent = make_agent()
    if not isinstance(agent, Agent):
        raise ExpexpError(f"{name} must return an Agent, not {type(agent).__name__}.")
    return agent


def _import_function(reference: str) -> Callable[..., Agent]:
    module, _, name = reference.partition(":")
    function = getattr(importlib.import_module(module), name, None)
    if not callable(function):
        raise ExpexpError(f"The module {module} has no function named {name}.")
    return function
