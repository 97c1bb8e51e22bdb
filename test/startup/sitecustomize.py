"""Give the nodes and commands that tests start the warning filters of pytest itself."""

import builtins
import sys
import tomllib
import warnings
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())

# Tests also start other projects' scripts, such as ament's, and those are called __main__ too.
main_is_ours = any(
    word.startswith("expexp_ros.") or Path(word).resolve().is_relative_to(ROOT / "examples")
    for word in sys.orig_argv[1:3]
)

for line in PYPROJECT["tool"]["pytest"]["ini_options"]["filterwarnings"]:
    action, message, category, modules = line.split(":")
    if not main_is_ours:
        modules = modules.replace("|__main__", "")
    warnings.filterwarnings(action, message, getattr(builtins, category), modules)
