# Why an action failed, and what to do about it.

string SOURCE_MODEL="model"     # a trained model read the robot's signals
string SOURCE_CODE="code"       # the action's own error code
string SOURCE_RULE="rule"       # a rule in a sentences file
string SOURCE_CHECK="check"     # a check of the robot's topics, shipped or your own
string SOURCE_REPORT="report"   # the robot called report_failure
string SOURCE_NONE="none"       # the monitor knows only which action failed

std_msgs/Header header          # when the action failed
string robot_id
string episode_id
string failure_id               # the same for the same failure, also after a restart

string text
string failed_action
string cause                    # "unknown" when the evidence supports none
string second_cause             # set when two causes cannot be told apart; text then gives both
string culprit                  # the thing responsible, if there is one
geometry_msgs/Point[<=1] position   # where that thing or spot is, in header.frame_id

string recovery                 # a sentence; empty if there is no advice
string recovery_verb
string recovery_target

float64 confidence              # from a model, the probability that cause is right
Candidate[] candidates          # the other causes, likeliest first
string[] evidence               # sentences whose numbers are copied from the robot's reports
string source
