# MoveIt's error codes, and what is said of them.
version: 1

causes:
  arm_planning_failed:
    because: I found no way for my arm to get there
    recovery: Please clear the space around my arm and its target, or choose another target.
    verb: clear
    target: arm
  arm_plan_invalid:
    because: the motion that I planned did not pass my own checks
    recovery: Please try again.
    verb: retry
  scene_changed:
    because: my surroundings changed and my plan no longer fitted
    recovery: Please keep clear of my arm and try again.
    verb: retry
  control_failed:
    because: the plan was fine, but my arm's controller could not follow it
    recovery: Please check that my arm is switched on and that nothing holds it.
    verb: check
    target: arm
  arm_start_in_collision:
    because: my arm is already touching something, as far as I can tell
    recovery: Please clear the space around my arm.
    verb: clear
    target: arm
  arm_start_invalid:
    because: my arm starts from a position that is not allowed
    recovery: Please have my arm moved back to its home position.
    verb: call_technician
    target: arm
  arm_goal_in_collision:
    because: my arm would hit something at the target
    recovery: Please clear the space at the target, or choose another.
    verb: clear
    target: goal
  arm_goal_invalid:
    because: the target breaks the limits set for this motion
    recovery: Please choose another target.
    verb: change
    target: goal
  arm_state_stale:
    because: I had no fresh reading of my joints
    recovery: Please have a technician check my arm's driver.
    verb: call_technician
    target: arm
  no_ik_solution:
    because: I found no arm position that reaches the target
    recovery: Please bring the target within my reach, or turn it.
    verb: change
    target: goal
  arm_software_fault:
    because: a part of my arm's software is not working
    recovery: Please have a technician restart my arm's software.
    verb: call_technician
    target: arm

actions:
  MoveGroup: &moveit
    failed: I could not move my arm
    software: my arm's software
    retried: in_task
    field: error_code.val
    codes: {-1: arm_planning_failed, -2: arm_plan_invalid, -3: scene_changed, -4: control_failed,
            -5: sensor_data_missing, -6: timed_out, -7: canceled,
            -10: arm_start_in_collision, -11: arm_start_invalid, -12: arm_goal_in_collision,
            -13: arm_goal_invalid, -14: arm_goal_invalid, -15: bad_request, -16: bad_request,
            -17: bad_request, -18: bad_request, -19: bad_request,
            -21: transform_error, -22: arm_software_fault, -23: arm_state_stale,
            -24: sensor_data_missing, -25: arm_software_fault, -26: arm_start_invalid,
            -27: arm_goal_invalid, -28: bad_request, -29: arm_software_fault, -31: no_ik_solution}
    runs: [FollowJointTrajectory, GripperCommand]
  ExecuteTrajectory: *moveit
  MoveGroupSequence: {<<: *moveit, field: response.error_code.val}
