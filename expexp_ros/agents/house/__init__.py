"""The route policy that drives the Fetch through a house."""
