"""All scoring, with both papers' experiments and baselines. Nothing that serves imports it."""
