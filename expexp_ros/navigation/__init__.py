"""A navigating robot's surroundings, and searches on copies of its costmap.

scipy's parts are slow to import, so the modules that every monitor loads wait until one is used.
"""
