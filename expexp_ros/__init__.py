"""Plain-language explanations of a robot's failures and choices."""
