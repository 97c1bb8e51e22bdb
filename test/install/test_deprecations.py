"""A deprecation that this project's code meets fails the tests, in any process."""

import subprocess
import sys

import pytest


def warning_from(module, category):
    return (
        "import warnings; "
        f"warnings.warn_explicit('x is deprecated', {category}, 'file.py', 1, {module!r})"
    )


@pytest.mark.parametrize("category", ["DeprecationWarning", "FutureWarning", "UserWarning"])
def test_our_own_deprecations_are_errors(category):
    code = warning_from("expexp_ros.nodes.base", category)
    with pytest.raises(Warning, match="x is deprecated"):
        exec(code)
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 1


def test_those_inside_a_library_are_not():
    code = warning_from("torch.nn", "DeprecationWarning")
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
