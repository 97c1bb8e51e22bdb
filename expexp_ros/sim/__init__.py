"""A simulated Fetch that does pick-and-place, and the ways in which that goes wrong."""
