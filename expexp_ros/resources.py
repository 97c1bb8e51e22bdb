"""Where the files that ship with the package lie."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
MODELS = PACKAGE / "models"
CONFIG = PACKAGE.parent / "config"
WORLDS = PACKAGE.parent / "worlds"
