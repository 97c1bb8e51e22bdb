# How far one action of the task has got.

uint8 IDLE=0       # not started in this episode
uint8 ACTIVE=1     # running now
uint8 SUCCEEDED=2
uint8 FAILED=3     # keep sending this until the action starts again

string name
uint8 status
uint32 attempt     # how often the action has started in this episode
