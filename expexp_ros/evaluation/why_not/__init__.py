"""How true the shipped agents' answers are, beside the paper's method on the same agent."""
