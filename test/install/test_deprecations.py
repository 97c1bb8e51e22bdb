"""A deprecation that this project's code meets fails the tests, in any process."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def warning_from(module, category):
    return (
        "import warnings; "
        f"warnings.warn_explicit('x is deprecated', {category}, 'file.py', 1, {module!r})"
    )


@pytest.mark.parametrize("category", ["DeprecationWarning", "FutureWarning", "UserWarning"])
def test_our_own_deprecations_are_errors(category):
    code = warning_from("expexp_ros.nodes.support.base", category)
    with pytest.raises(Warning, match="x is deprecated"):
        exec(code)
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 1


def test_those_inside_a_library_are_not():
    code = warning_from("torch.nn", "DeprecationWarning")
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize(
    ("program", "status"),
    [("examples/script.py", 1), (".venv/share/ament_cmake_core/script.py", 0)],
)
def test_a_script_counts_only_if_it_is_ours(tmp_path, program, status):
    for file in "pyproject.toml", "test/startup/sitecustomize.py", program:
        (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
        text = warning_from("__main__", "DeprecationWarning")
        (tmp_path / file).write_text(text if file == program else (ROOT / file).read_text())
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "test" / "startup")}
    assert subprocess.call([sys.executable, program], cwd=tmp_path, env=environment) == status
