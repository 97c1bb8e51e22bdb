"""Which nodes to start, and starting them from a launch file or a command."""
