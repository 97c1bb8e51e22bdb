# The picture that an agent's environment renders, before the choice numbered step.

std_msgs/Header header
string robot_id
string episode_id
uint32 step

uint32 height
uint32 width
uint8[] rgb             # row by row, from the top
float64[<=4] extent     # its left, right, bottom and top edge, in the units of WhyNotPath; if known
