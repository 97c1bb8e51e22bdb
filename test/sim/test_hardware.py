"""The robot knows the world only through `sim.hardware`."""

import ast
from pathlib import Path

import pytest

import expexp_ros.sim.robot
from expexp_ros.sim.hardware import Sensors

ROBOT_FILES = sorted(Path(expexp_ros.sim.robot.__file__).parent.glob("*.py"))
TRUTH = {"SCENARIOS", "Setting", "Faults", "World", "Snapshot", "snapshot", "_snapshot", "faults"}


@pytest.fixture(params=ROBOT_FILES, ids=lambda path: path.stem)
def syntax_nodes(request):
    return list(ast.walk(ast.parse(request.param.read_text())))


def test_no_skill_can_reach_the_scenario_or_the_truth(syntax_nodes):
    used = {node.attr for node in syntax_nodes if isinstance(node, ast.Attribute)}
    used |= {node.name for node in syntax_nodes if isinstance(node, ast.alias)}
    assert not used & TRUTH


def test_a_skill_asks_the_sensors_only_for_readings(syntax_nodes):
    attributes = (node for node in syntax_nodes if isinstance(node, ast.Attribute))
    asked = {node.attr for node in attributes if ast.unparse(node.value).endswith("sensors")}
    assert asked <= {name for name in vars(Sensors) if not name.startswith("_")}
