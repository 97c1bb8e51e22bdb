"""Put what was found out about a question into words."""
