# What is going well, in words.

std_msgs/Header header
string robot_id
string episode_id
string text
