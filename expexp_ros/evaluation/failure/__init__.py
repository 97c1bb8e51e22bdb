"""Measure the failure model on simulated episodes, beside its baselines."""
