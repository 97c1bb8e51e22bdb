"""Thin ROS 2 nodes around the ROS-free library."""
