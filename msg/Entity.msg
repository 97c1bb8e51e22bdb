# A thing that the robot sees or remembers, as an upright box. Metres and radians.

string name
geometry_msgs/Point position   # the middle of the box
geometry_msgs/Vector3 size
float64 yaw
float64 visible 1.0            # the share of it, 0 to 1, seen when the robot last looked there
bool detected true             # false for a thing that the robot only remembers
