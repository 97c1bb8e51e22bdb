"""Find the training of a shipped agent by its name."""

import importlib
from collections.abc import Callable
from pathlib import Path

from expexp_ros.errors import require_known
from expexp_ros.progress import Advance
from expexp_ros.why_not.registry import SHIPPED

type Trainer = Callable[[Path, int, float, float, Advance], None]
"""Trains an agent into a model folder, given a seed, the slip and the effort."""


def import_trainer(name: str) -> Trainer:
    """Import one agent's training, and so only the libraries that this agent needs."""
    require_known("agent", name, SHIPPED)
    return importlib.import_module(f"expexp_ros.agents.{name}.training").train
