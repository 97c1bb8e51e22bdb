"""The task file, the robot's view of a task, and the tracker that finds failures."""
