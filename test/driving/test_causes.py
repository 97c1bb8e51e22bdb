"""Each cause of a failed drive, and the look-alikes that must not give it."""

import pytest

from expexp_ros.task.events import Heard, Lifecycle, Velocity, Wiring
from test.driving.world import GOAL, Robot, box, flat, grid, log, paint, ticks
from test.failure.stories import explain, goal

TWIST, STAMPED = "geometry_msgs/msg/Twist", "geometry_msgs/msg/TwistStamped"
NO_ROUTE = Robot(plans=False)
PUSHING = Robot(commands=(0.3,) * 3)
NO_TRANSFORM = log(2.9, "controller_server", "Unable to transform robot pose into global plan")
NO_ANSWER = "Timed out while waiting for action server to acknowledge goal request for follow_path"
BAD_FRAME = "Failed to transform a goal pose provided with frame_id '{}' to the global frame 'map'."


def fail(robot, *more, code=0, after=None, at=3.0, until=6):
    """What is said when a drive aborts. From `after` on, the robot is that one."""
    story = robot.sent(), robot.during(0, 2), (after or robot).during(2, until), *more
    (said,) = explain(*story, goal("/navigate", 0, at, code))
    return said


def wire(topic, source, *sinks, expected=TWIST):
    subscribed = (expected,) if sinks else ()
    return Wiring(0, topic, (TWIST,), subscribed, (source,), sinks, named=topic == "/cmd_vel")


CHAIN = [
    wire("/cmd_vel_nav", "/controller_server", "/velocity_smoother"),
    wire("/cmd_vel_smoothed", "/velocity_smoother", "/collision_monitor"),
]


@pytest.mark.parametrize(
    ("changes", "cause", "position"),
    [
        ({"things": (box(4, 2), box(2, 0.8), box(6, 3))}, "path_blocked", (4, 2)),
        ({"things": ((3.95, 1.5, 4.05, 2.5),)}, "path_blocked", (4, 2)),
        ({"things": (box(4, 2),), "has_tf": False}, "path_blocked", (4, 2)),
        ({"things": (box(*GOAL),)}, "goal_occupied", GOAL),
        ({"things": (box(2.3, 2, 0.4),)}, "start_occupied", (2.3, 2)),
        ({"x": 0.2}, "start_occupied", (0.1, 2)),
        (
            {
                "walls": (
                    *flat(),
                    (1.5, 1.5, 2.5, 1.75),
                    (1.5, 2.25, 2.5, 2.5),
                    box(1.5, 2),
                    box(2.5, 2),
                )
            },
            "start_occupied",
            (2, 2),
        ),
        ({"walls": flat(0.35), "things": (box(2, 0.8),)}, "passage_too_narrow", (4, 2)),
        ({"walls": flat(0.0), "things": (box(3.5, 2),)}, "no_path", None),
        ({"goal": (1.2, 3.5)}, "goal_in_wall", (1.2, 3.5)),
        ({"goal": (30.0, 2.0)}, "goal_outside_map", (30, 2)),
        ({"goal": (8.7, 2.0)}, "goal_outside_map", (8.7, 2)),
        ({"zones": ((3.8, 1.5, 4.2, 2.5),)}, "keep_out", (4, 2)),
        ({"zones": (box(*GOAL, 1.2),)}, "keep_out", GOAL),
    ],
)
def test_one_code_has_many_causes_on_the_map(changes, cause, position):
    said = fail(NO_ROUTE.but(**changes), code=208)
    assert (said.cause, said.source) == (cause, "check")
    assert said.position == (position and pytest.approx(position, abs=0.45))


def test_a_door_post_that_is_seen_a_little_off_is_nothing_to_move():
    robot = NO_ROUTE.but(x=3.0, walls=flat(0.7), really_off_by=(0.0, 0.3, 0.0))
    assert fail(robot).cause == "passage_too_narrow"


def test_a_keep_out_mask_tells_its_zone_from_a_thing():
    zone = (3.9, 1.4, 4.1, 2.6)
    mask = grid(0, "/keepout_filter_mask", 100 * paint([zone]).astype("i1"))
    assert fail(NO_ROUTE.but(things=(zone,)), [mask]).cause == "keep_out"


def test_a_narrow_doorway_is_measured():
    said = fail(NO_ROUTE.but(walls=flat(0.4)))
    assert "the doorway about two metres ahead of me is too narrow" in said.text
    assert "about 40 cm wide. I am 43 cm wide" in said.evidence[-1]


def test_a_high_cost_under_the_robot_means_that_it_stands_too_close():
    assert "too close to a wall" in fail(NO_ROUTE.but(x=0.2), code=205).text


def test_the_same_code_with_nothing_near_means_that_the_planner_is_set_up_wrongly():
    said = fail(NO_ROUTE, code=205)
    assert said.cause == "bad_configuration"
    assert "nothing is near me" in said.text
    assert "planner's set-up" in said.recovery.text


def test_without_a_costmap_the_logged_symptom_is_said_and_no_more():
    line = log(1, "controller_server", "Failed to make progress")
    steps = goal("/navigate", 0, 2, unread="not_logged"), goal("/follow", 0, 1, unread="not_logged")
    (said,) = explain(line, *steps)
    assert (said.cause, said.source) == ("no_progress", "code")


def test_a_thing_that_only_the_controller_cannot_pass_is_named():
    complaint = log(2.5, "controller_server", "Controller patience exceeded")
    said = fail(Robot(things=(box(2.8, 2.2, 0.3),)), complaint)
    assert (said.cause, said.position) == ("path_blocked", pytest.approx((2.8, 2.2), abs=0.2))


@pytest.mark.parametrize(
    ("last", "cause"),
    [
        (wire("/cmd_vel", "/collision_monitor"), "cmd_vel_unheard"),
        (
            wire("/cmd_vel", "/collision_monitor", "/base", expected=STAMPED),
            "cmd_vel_type_mismatch",
        ),
        (wire("/cmd_vel", "/collision_monitor", "/base"), "no_motion"),
    ],
)
def test_commands_that_leave_nav2_and_move_nothing(last, cause):
    assert fail(PUSHING, [*CHAIN, last], code=105).cause == cause


def test_an_unheard_cmd_vel_of_the_docking_server_proves_nothing():
    elsewhere = wire("/cmd_vel_smoothed", "/velocity_smoother", "/base")
    wiring = [CHAIN[0], elsewhere, wire("/cmd_vel", "/docking_server")]
    said = fail(Robot(commands=(0.3, 0.3)), wiring, code=105)
    assert said.cause == "no_motion"
    assert not any("subscribes" in line for line in said.evidence)


def test_an_idle_input_is_no_stage_that_gives_zero():
    idle = [Velocity(time, True, 0.0, 0.0, "/cmd_vel_web", False) for time in ticks(0, 6, 0.2)]
    assert fail(PUSHING, idle).cause == "no_motion"


def test_a_smoother_that_gives_zero_is_named():
    said = fail(Robot(commands=(0.3, 0.0, 0.0)), code=105)
    assert said.cause == "commands_zeroed"
    assert "my velocity smoother turns my drive commands into zero" in said.text


def test_a_safety_stop_names_its_zone_and_what_is_in_it():
    stop = log(1, "collision_monitor", "Robot to stop due to FrontZone polygon")
    said = fail(Robot(commands=(0.3, 0.3, 0.0), things=(box(2.4, 2.3, 0.2),)), stop, code=105)
    assert (said.cause, said.position) == ("safety_stop", pytest.approx((2.4, 2.3), abs=0.2))
    assert "just ahead, to my left" in said.text
    assert "My collision monitor holds me for its zone FrontZone." in said.evidence


def test_a_wall_in_the_safety_zone_is_not_to_be_moved():
    stop = log(1, "collision_monitor", "Robot to stop due to FrontZone polygon")
    said = fail(Robot(x=3.55, y=1.0, commands=(0.3, 0.3, 0.0)), stop)
    assert said.recovery.text == "Please move me away from it."


def test_a_controller_that_asks_for_no_speed_on_a_free_route_is_set_up_wrongly():
    assert fail(Robot(commands=(0.0,) * 3), at=7, until=8).cause == "bad_configuration"


def test_a_controller_that_gives_up_at_once_has_too_strict_a_progress_check():
    said = ("Received a goal, begin computing control effort.", "Failed to make progress")
    lines = [log(time / 10, "controller_server", said[time % 2]) for time in range(20, 26)]
    assert "before I have had time to move" in fail(Robot(), *lines, code=105).text


def test_a_robot_that_hangs_about_on_its_goal_has_too_strict_a_goal_check():
    lines = [log(time, "controller_server", "Failed to make progress") for time in (3, 6, 9)]
    assert "tolerances" in fail(Robot(x=6.9), *lines, at=10, until=11).recovery.text


@pytest.mark.parametrize(
    ("changes", "cause", "words"),
    [
        ({"laser_lag": None}, "stale_sensor", "my laser on /scan has gone silent"),
        ({"has_odometry": False}, "stale_sensor", "my odometry on /odom has gone silent"),
        ({"laser_lag": 4.0}, "clock_skew", "stamps on /scan are 4 seconds off"),
        ({}, "transform_error", "could not work out where I am"),
    ],
)
def test_a_transform_error_is_traced_to_its_sensor(changes, cause, words):
    robot = Robot(speed=0.2, commands=(0.2,) * 3)
    said = fail(robot, NO_TRANSFORM, code=102, after=robot.but(x=2.4, **changes))
    assert said.cause == cause
    assert words in said.text


def test_scans_that_a_busy_computer_delays_unevenly_are_no_wrong_clock():
    late = [Heard(t, "/rear/scan", t - 1.2 - t % 0.8, "laser") for t in ticks(0, 6, 0.2)]
    assert fail(Robot(), late, NO_TRANSFORM, code=102).cause == "transform_error"


def test_a_costmap_that_has_just_been_cleared_is_passed_over():
    blank = [grid(t, "/global_costmap/costmap", paint([]).astype("i1") - 1) for t in (2.9, 3.4)]
    assert fail(NO_ROUTE.but(things=(box(4, 2),)), blank).cause == "path_blocked"


def test_a_silent_laser_that_nav2_does_not_miss_is_not_blamed():
    assert fail(PUSHING, after=PUSHING.but(laser_lag=None), code=105).cause == "no_motion"


def test_a_source_that_only_the_collision_monitor_reads_is_found_by_its_growing_lag():
    line = "[depth]: Latest source and current node timestamps differ on {:.1f} seconds. Ignoring the source."  # noqa: E501
    lines = [
        e for time in ticks(1, 4, 0.5) for e in log(time, "collision_monitor", line.format(time))
    ]
    assert "my sensor on depth has gone silent" in fail(Robot(), lines).text


@pytest.mark.parametrize("has_tf", [True, False])
def test_a_robot_that_is_elsewhere_does_not_blame_what_it_seems_to_see(has_tf):
    lost = NO_ROUTE.but(really_off_by=(3.5, -1.0, 0.4), has_tf=has_tf)
    assert fail(lost, code=208).cause == "mislocalized"


def test_a_localizer_s_ordinary_error_and_a_crowd_are_not_being_lost():
    crowd = (box(1.2, 2), box(2, 1.1), box(2, 2.9), box(4, 2))
    robot = NO_ROUTE.but(really_off_by=(0.25, 0.2, 0.05), things=crowd)
    assert fail(robot).cause == "path_blocked"


def test_wheels_that_slip_are_not_a_wrong_position():
    slipping = Robot(speed=0.4, commands=(0.4,) * 3, slips=True)
    (said,) = explain(slipping.sent(), slipping.during(0, 8), goal("/navigate", 0, 8)[:1])
    assert (said.cause, "my wheels turn" in said.text) == ("no_motion", True)


@pytest.mark.parametrize(
    ("frame", "cause"),
    [("world", "goal_frame_unknown"), ("", "goal_frame_unknown"), ("odom", "goal_stamp_too_old")],
)
def test_a_goal_that_cannot_be_transformed_is_not_a_lost_robot(frame, cause):
    said = fail(Robot(), log(0.1, "bt_navigator", BAD_FRAME.format(frame)), at=0.2)
    assert (said.cause, said.recovery.verb) == (cause, "change")
    assert f"'{frame}'" in said.text


def test_a_server_that_is_heard_from_again_was_slow_and_one_that_is_not_is_gone():
    robot = Robot(speed=0.2)
    late = log(2.99, "bt_navigator", NO_ANSWER)
    said = fail(robot, late)
    assert said.cause == "server_too_slow"
    assert "my steering controller answered too late; my computer may be overloaded" in said.text
    silent = [e for e in robot.during(0, 10) if e.time < 3 or "local_costmap" not in e.topic]
    (said,) = explain(silent, late, goal("/navigate", 0, 3), goal("/follow", 0, 0)[:1])
    assert (said.cause, said.said_at) == ("server_gone", pytest.approx(7.5, abs=0.7))


def test_a_time_out_with_no_other_evidence_is_a_slow_server():
    (said,) = explain(log(1, "bt_navigator", NO_ANSWER), goal("/navigate", 0, 1))
    assert said.cause == "server_too_slow"


def test_a_pause_is_no_cancel_and_no_crash():
    assert fail(Robot(), [Lifecycle(2.98, "/bt_navigator", False)]).cause == "server_inactive"
    assert fail(Robot(), [Lifecycle(2.98, "/camera", False)]).cause == "unknown"


def test_a_missing_map_is_not_a_slow_planner():
    line = log(2, "global_costmap.global_costmap", "Can't update static layer, no map received")
    (said,) = explain(line, goal("/navigate", 0, 3, 207))
    assert said.cause == "no_map"


def test_a_dock_that_was_not_reached_for_want_of_a_position_does_not_ask_to_clear_the_way():
    (said,) = explain(goal("/dock", 0, 5, 903), goal("/navigate", 1, 4.9, 102))
    assert (said.failed_action, said.cause) == ("/dock", "transform_error")
    assert "clear" not in said.recovery.text
