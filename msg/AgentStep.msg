# What an agent saw and what it chose, before the action was carried out.

std_msgs/Header header
string robot_id
string episode_id
uint32 step              # counts the choices of an episode, from 0
string policy_id         # names the policy and its weights
float32[] observation    # flattened
string action
string[] valid_actions
string state             # JSON from which the environment is rebuilt; empty if it cannot be
