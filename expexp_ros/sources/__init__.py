"""ROS messages, bags, CSV files and recordings, read as events."""
