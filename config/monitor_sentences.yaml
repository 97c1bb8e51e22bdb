# What the monitor says. To add to it or translate it, pass a file of the same shape that holds
# only what differs. docs/monitor.md describes the format.
version: 1

words:
  because: "{failed} because {because}."
  failed_only: "{failed}."
  other_action: "I could not finish '{action}'"
  noticed: I noticed that {observation}.
  code: "{action} ended with error code {code}."
  message: '{action} said: "{message}"'
  no_type: I cannot read the reason, because {package} is not installed where I am monitored.
  expired: The reason was no longer there when I asked for it.
  no_answer: The action did not answer when I asked for the reason.
  not_logged: The reason is not in this log.

causes:
  # The checks.
  cmd_vel_unheard:
    because: my drive commands reach no motor controller
    recovery: Please have a technician start my motor controller, or connect it to {topic}.
    verb: call_technician
    target: motor controller
    evidence: Nothing that drives me subscribes to {topic}.
  cmd_vel_type_mismatch:
    because: the two sides of {topic} use different types, so my motors get no commands
    recovery: Please have a technician set both sides of {topic} to the same message type.
    verb: call_technician
    target: motor controller
    evidence: "{topic} is published as {published}, but {subscribed} is expected."
  no_motion:
    because: I do not move when I command my wheels to
    recovery: Please check my emergency stop, my motor power, and that nothing holds my wheels.
    verb: check
    target: wheels
    evidence: For {seconds} s I commanded motion and my odometry measured none.
  clock_skew:
    because: the sensor stamps on {topic} are {seconds} seconds off
    recovery: Please have a technician synchronise the clocks of my computers.
    verb: call_technician
    target: clocks
    evidence: The stamps on {topic} are {seconds} s away from my own clock.
  stale_sensor:
    because: my sensor on {topic} has gone silent
    recovery: Please check that sensor's cable and power.
    verb: check
    target: sensor
    evidence: The last message on {topic} came {seconds} s before the failure.
  diagnostic_error:
    because: '{name} reports an error: "{message}"'
    evidence: '{name} reports an error: "{message}"'

  # Any action.
  bad_configuration:
    because: my software is set up wrongly for this task
    recovery: Please have a technician check my configuration.
    verb: call_technician
    target: configuration
  bad_request:
    because: the request that I was given is not valid
    recovery: Please have a technician check the program that sent it.
    verb: call_technician
    target: request
  timed_out:
    because: I ran out of time
    recovery: Please try again.
    verb: retry
  transform_error:
    because: I could not work out where I am, or where my target is
    recovery: Please show me where I am on my map. If that does not help, call a technician.
    verb: relocalize
    target: robot
    checks: [clock_skew, stale_sensor]
  sensor_data_missing:
    because: I had no fresh sensor data
    recovery: Please check my sensors' cables and power.
    verb: check
    target: sensor
    checks: [clock_skew, stale_sensor]

  # Driving.
  no_progress:
    because: I stopped making progress
    recovery: Please check whether something is in my way or holding me.
    verb: check
    target: path
    checks: &drive [cmd_vel_unheard, cmd_vel_type_mismatch, no_motion]
  move_timed_out:
    because: the move took longer than allowed
    recovery: Please check whether something is holding me.
    verb: check
    target: path
    checks: *drive
  no_valid_control:
    because: I found no safe way to steer along my route
    recovery: Please clear the space around me.
    verb: clear
    target: path
  invalid_path:
    because: the route that I was to follow is not usable
    recovery: Please give me the destination again.
    verb: retry
  controller_timed_out:
    because: my picture of nearby obstacles was not updated in time
    recovery: Please check my sensors' cables and power.
    verb: check
    target: sensor
    checks: [clock_skew, stale_sensor]
  start_outside_map:
    because: I seem to be outside my map
    recovery: Please show me where I am on my map.
    verb: relocalize
    target: robot
  goal_outside_map:
    because: the destination is outside my map
    recovery: Please choose a destination on my map.
    verb: change
    target: goal
  start_occupied:
    because: I stand too close to an obstacle to plan from here
    recovery: Please move me, or the obstacle, so that there is room around me.
    verb: clear
    target: robot
  goal_occupied:
    because: the destination is in, or too close to, an obstacle
    recovery: Please clear the destination, or choose another.
    verb: clear
    target: goal
  planning_timed_out:
    because: I did not find a route in the time allowed
    recovery: Please try again, or choose a nearer destination.
    verb: retry
  no_path:
    because: I found no free route to the destination
    recovery: Please clear the way, or choose another destination.
    verb: clear
    target: path
  collision_ahead:
    because: I would have hit something
    recovery: Please clear the space around me.
    verb: clear
    target: robot

  # Docking.
  dock_unknown:
    because: I do not know that dock
    recovery: Please choose a dock that I know.
    verb: change
    target: dock
  dock_not_reached:
    because: I could not get to the spot in front of the dock
    recovery: Please clear the way to the dock.
    verb: clear
    target: path
  dock_not_seen:
    because: I could not see the dock
    recovery: Please check that the dock is in its place and that nothing hides it.
    verb: check
    target: dock
  dock_approach_failed:
    because: I could not steer onto the dock
    recovery: Please clear the space in front of the dock.
    verb: clear
    target: dock
    checks: *drive
  not_charging:
    because: charging did not start
    recovery: Please check the dock's power and contacts.
    verb: check
    target: dock

  # Arms.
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

# A key is an action's name (/dock), its type (nav2_msgs/action/Spin) or the type's last word.
actions:
  NavigateToPose:
    failed: I could not drive to the destination
    codes: {9001: bad_configuration, 9002: transform_error, 9003: timed_out}
    runs: &nav2 [ComputePathToPose, ComputePathThroughPoses, SmoothPath, FollowPath, Spin, BackUp,
                 DriveOnHeading, Wait, AssistedTeleop]
  NavigateThroughPoses:
    failed: I could not drive along the given points
    codes: {9101: bad_configuration, 9102: transform_error, 9103: timed_out}
    runs: *nav2
  FollowPath:
    failed: I could not follow my route
    codes: {101: bad_configuration, 102: transform_error, 103: invalid_path, 104: no_valid_control,
            105: no_progress, 106: no_valid_control, 107: controller_timed_out}
  ComputePathToPose:
    failed: I could not plan a route
    codes: {201: bad_configuration, 202: transform_error, 203: start_outside_map,
            204: goal_outside_map, 205: start_occupied, 206: goal_occupied,
            207: planning_timed_out, 208: no_path}
  ComputePathThroughPoses:
    failed: I could not plan a route
    codes: {301: bad_configuration, 302: transform_error, 303: start_outside_map,
            304: goal_outside_map, 305: start_occupied, 306: goal_occupied,
            307: planning_timed_out, 308: no_path, 309: bad_request}
  Spin:
    failed: I could not turn on the spot
    codes: {701: move_timed_out, 702: transform_error, 703: collision_ahead}
    is_recovery: true
  BackUp:
    failed: I could not back up
    codes: {711: move_timed_out, 712: transform_error, 713: bad_request, 714: collision_ahead}
    is_recovery: true
  DriveOnHeading:
    failed: I could not drive straight ahead
    codes: {721: move_timed_out, 722: transform_error, 723: collision_ahead, 724: bad_request}
    is_recovery: true
  DockRobot:
    failed: I could not dock
    codes: {901: dock_unknown, 902: bad_configuration, 903: dock_not_reached, 904: dock_not_seen,
            905: dock_approach_failed, 906: not_charging, 907: timed_out}
    runs: [NavigateToPose]

  MoveGroup: &moveit
    failed: I could not move my arm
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
  FollowJointTrajectory:
    failed: I could not carry out a motion
    codes: {-1: bad_request, -2: bad_request, -3: trajectory_too_old, -4: joints_off_course,
            -5: joints_off_course}
