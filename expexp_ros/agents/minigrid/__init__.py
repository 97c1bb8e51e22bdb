"""The paper's first experiment: a room with a goal, dangerous boxes and harmless balls."""
