"""Failure explanations from a GRU encoder-decoder."""
