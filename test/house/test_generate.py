from hypothesis import given, settings
from hypothesis import strategies as st

from expexp_ros.house.generate import MIN_START_CELLS, generate_house
from expexp_ros.house.plan import DINING_TABLE, FLOOR, RUG, SAFE, STAIRS, WET_FLOOR


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.integers(0, 2**62))
def test_a_house_has_hazards_and_safe_routes_from_everywhere(seed):
    house = generate_house(seed)
    assert all(house.cells(letter) for letter in (STAIRS, WET_FLOOR, RUG))
    for place in house.places.values():
        assert set(house.steps_to(place.stand)) == set(house.cells(SAFE))
    steps = house.steps_to(house.places[DINING_TABLE].stand)
    assert sum(steps[cell] >= 4 for cell in house.cells(FLOOR)) >= MIN_START_CELLS


def test_the_seed_decides_the_house():
    houses = [generate_house(seed) for seed in range(50)]
    assert houses[7] == generate_house(7)
    assert len(set(houses)) == len(houses)
    assert len({(house.width, house.height) for house in houses}) == 9
