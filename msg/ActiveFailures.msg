# The failures that still stand. Each message replaces the one before.

std_msgs/Header header
FailureExplanation[] failures
