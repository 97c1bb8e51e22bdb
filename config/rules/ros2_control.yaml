# The error codes of ros2_control's controllers, and what is said of them.
version: 1

causes:
  trajectory_too_old:
    because: the motion was timed for a moment that had already passed
    recovery: Please have a technician check the clocks of my computers.
    verb: call_technician
    target: clocks
  joints_off_course:
    because: my joints did not keep to the planned motion
    recovery: Please check that they are switched on and that nothing holds them.
    verb: check
    target: arm

actions:
  FollowJointTrajectory:
    failed: I could not carry out a motion
    software: my joints' controller
    retried: in_task
    codes: {-1: bad_request, -2: bad_request, -3: trajectory_too_old, -4: joints_off_course,
            -5: joints_off_course}
