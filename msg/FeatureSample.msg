# The feature vector, sampled once a second and at once when an action fails.

std_msgs/Header header
string robot_id
string episode_id
string failed_action   # empty for the regular samples
string failure_id
NamedValue[] features
