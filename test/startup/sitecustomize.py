"""Give the nodes and commands that tests start the warning filters of pytest itself."""

import builtins
import tomllib
import warnings
from pathlib import Path

PYPROJECT = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())

for line in PYPROJECT["tool"]["pytest"]["ini_options"]["filterwarnings"]:
    action, message, category, module = line.split(":")
    warnings.filterwarnings(action, message, getattr(builtins, category), module)
