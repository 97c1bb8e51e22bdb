"""The GRU encoder-decoder that diagnoses a failure from task states, and its training."""
