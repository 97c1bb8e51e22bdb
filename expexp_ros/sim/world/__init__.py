"""The truth: physics, faults, sensors, and the people who change the scene."""
