"""Each piece of work timed beside its baseline. docs/speed.md gives the figures."""
