import pytest

from expexp_ros.sim.physics import find_gazebo


@pytest.fixture(params=["mujoco", "gazebo"])
def simulator(request):
    if request.param == "gazebo" and not find_gazebo():
        pytest.skip("Gazebo is not installed")
    return request.param
