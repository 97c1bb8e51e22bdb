# What the simulator is running. It names the scenario, so no explainer may read it.

uint8 RUNNING=0
uint8 SUCCEEDED=1
uint8 FAILED=2
uint8 ENDED=3   # an agent's episode, which has rewards rather than success

std_msgs/Header header
string robot_id
string episode_id
string simulator
string scenario
string object
uint32 seed
uint8 outcome

string[] scenarios   # what start_task accepts
string[] objects
