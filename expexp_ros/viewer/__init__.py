"""The live page, what it draws, and the report of a recorded run."""
