"""Where the files that ship with the package lie."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
MODELS = PACKAGE / "models"

_CHECKOUT = PACKAGE.parent
_INSTALLED = [prefix / "share" / "expexp_ros" for prefix in PACKAGE.parents]
_SHARE = next(
    (folder for folder in [_CHECKOUT, *_INSTALLED] if (folder / "worlds" / "home.yaml").is_file()),
    _CHECKOUT,
)
CONFIG = _SHARE / "config"
WORLDS = _SHARE / "worlds"
