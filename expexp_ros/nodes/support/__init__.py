"""What the nodes share: conversions, quality of service, listeners and publishers."""
