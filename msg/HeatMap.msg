# A number for each cell in which the agent can stand.

string name                    # a source, or "value" for the agent's own estimate
geometry_msgs/Point[] points   # in the units of WhyNotPath
float64[] values
