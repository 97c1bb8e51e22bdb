"""Find an agent by its name."""

import importlib
from pathlib import Path
from types import ModuleType

from expexp_ros.errors import ExpexpError, UnknownNameError, require_known
from expexp_ros.resources import MODELS
from expexp_ros.why_not.agent import Agent

SHIPPED = ("house", "minigrid", "crafter")


def shipped_module(name: str) -> ModuleType:
    """The module with a shipped agent's `train` and `load`."""
    require_known("agent", name, SHIPPED)
    return importlib.import_module(f"expexp_ros.agents.{name}.agent")


def load_agent(name: str, model: Path | None = None) -> Agent:
    """A shipped agent, with its shipped weights or those in `model`, or `module:factory`.

    The factory takes no arguments and returns an `Agent`.
    """
    if name in SHIPPED:
        return shipped_module(name).load(model or MODELS / name)
    module, _, factory = name.partition(":")
    if not (factory.isidentifier() and all(part.isidentifier() for part in module.split("."))):
        raise UnknownNameError("agent", name, [*SHIPPED, "module:factory"])
    if model is not None:
        raise ExpexpError(f"{name} loads its own model; a model folder is for shipped agents.")
    try:
        make = getattr(importlib.import_module(module), factory, None)
    except ImportError as error:
        raise ExpexpError(f"Cannot import {module}: {error}. Is it on PYTHONPATH?") from error
    if not callable(make):
        raise ExpexpError(f"The module {module} has no function named {factory}.")
    agent = make()
    if not isinstance(agent, Agent):
        raise ExpexpError(f"{name} must return an Agent, not {type(agent).__name__}.")
    return agent
