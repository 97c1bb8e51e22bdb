# What a robot knows about its task at one moment. SI units, positions in the map frame.

std_msgs/Header header
string robot_id
string episode_id                         # changes whenever a new task begins

string desired_object
string goal                               # the place that the robot heads for or works at
geometry_msgs/Point goal_position         # the spot there that it cares about

geometry_msgs/Pose pose                   # the robot's own estimate
geometry_msgs/Twist velocity              # measured; linear.x and angular.z are read
geometry_msgs/Twist commanded_velocity

Entity[] entities
ActionState[] actions
NamedValue[] signals                      # the task file's extra signals
