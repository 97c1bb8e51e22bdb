"""A navigating robot's surroundings, and searches on copies of its costmap."""
