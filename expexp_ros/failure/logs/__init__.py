"""Explain recorded runs, and learn from labelled ones."""
