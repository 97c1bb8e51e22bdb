# One way forward from the step in question.

string[] actions
geometry_msgs/Point[] points   # metres in the map frame for the house, else column and row
float64 value                  # the expected discounted reward
float64[] values               # each source's signed share of value, in the order of sources
float64[] influences           # each source's mean influence along the path: high when near
