"""Bags, tables and recordings as events, and the commands' work on them. None needs ROS."""
