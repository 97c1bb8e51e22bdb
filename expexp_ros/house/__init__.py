"""The one house description, shared by the simulators and the route policy."""
