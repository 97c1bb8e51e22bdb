"""What can say why a task failed: rules, checks and the GRU."""
