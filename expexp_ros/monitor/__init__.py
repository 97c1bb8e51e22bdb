"""Explain any robot's failures from error codes and plain checks, or from a model."""
