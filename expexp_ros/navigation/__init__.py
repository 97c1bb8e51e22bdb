"""A navigating robot's surroundings, and searches on copies of its costmap.

The parts of scipy are slow to import, so the modules that every monitor loads wait until one is used.
"""
