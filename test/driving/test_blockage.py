"""The search on the costmap, against a plain flood fill."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.ndimage import binary_propagation, distance_transform_edt

from expexp_ros.navigation.blockage import find_blockage
from expexp_ros.navigation.layers import Layers
from expexp_ros.navigation.masks import inflate
from expexp_ros.navigation.scene import Scene
from test.driving.world import GOAL, OUTER, box, costs, floor_plan, grid, paint

START = (2.0, 2.0)
TWO_DOORS = (*OUTER, (3.95, 0, 4.05, 0.5), (3.95, 1.4, 4.05, 2.6), (3.95, 3.5, 4.05, 4))


def search(lethal, walls=TWO_DOORS):
    costmap = grid(0, "/global_costmap/costmap", costs(lethal))
    scene = Scene([costmap, grid(0, "/map", floor_plan(walls))])
    return find_blockage(Layers(scene, costmap), START, GOAL)


def is_reachable(lethal):
    plain = grid(0, "", costs(lethal))
    seed = np.zeros_like(lethal)
    seed[plain.cell_at(START)] = True
    return binary_propagation(seed, mask=plain.cells < 99)[plain.cell_at(GOAL)]


def test_of_two_blocked_doorways_the_smaller_thing_is_named():
    found = search(paint([*TWO_DOORS, box(4, 0.95, 0.8), box(4, 3.05, 0.3)]))
    assert (found.kind, len(found.things)) == ("path_blocked", 1)
    assert np.allclose(found.spot, (4, 3.05), atol=0.2)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.floats(3, 5), st.floats(0.5, 3.5), st.floats(0.2, 0.8)), max_size=4))
def test_what_is_named_is_enough_to_open_a_route_and_all_of_it_is_needed(things):
    lethal = paint([*TWO_DOORS, box(4, 0.95), box(4, 3.05), *(box(*each) for each in things)])
    found = search(lethal)
    assert not is_reachable(lethal)

    def without(removed):
        rest = lethal.copy()
        for thing in removed:
            rest[*thing.cells.T] = False
        return rest

    assert is_reachable(without(found.things))
    for thing in found.things:
        assert not is_reachable(without([each for each in found.things if each is not thing]))


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(1, 30), st.integers(1, 30), st.floats(0, 40), st.integers(0, 99))
def test_inflation_is_a_distance_threshold(height, width, radius, seed):
    mask = np.random.default_rng(seed).random((height, width)) < 0.02
    mask[0, 0] = True
    assert np.array_equal(inflate(mask, radius), distance_transform_edt(~mask) <= radius)
