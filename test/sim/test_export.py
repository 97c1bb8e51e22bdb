import shutil
import subprocess

import pytest

from expexp_ros.resources import WORLDS
from expexp_ros.sim.export import export_world


def test_the_shipped_sdf_is_not_stale():
    fresh = export_world() == (WORLDS / "home.sdf").read_text()
    assert fresh, "run: python -m expexp_ros.sim.export > worlds/home.sdf"


@pytest.mark.skipif(not shutil.which("gz"), reason="Gazebo is not installed")
def test_gz_sim_runs_the_shipped_sdf_without_complaint():
    command = ["gz", "sim", "-s", "-r", "-v", "2", "--iterations", "100", WORLDS / "home.sdf"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True)
    assert "Err" not in result.stdout + result.stderr
